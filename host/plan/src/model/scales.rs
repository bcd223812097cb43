//! The ordered scales on which contracts are declared and claims are made, weakest first.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

macro_rules! scale {
    ($(#[$doc:meta])* $name:ident { $($variant:ident),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[allow(missing_docs, reason = "the variants are the words that users write")]
        pub enum $name { $($variant),+ }
    };
}

scale! {
    /// How far the work has been taken.
    Completion { Contract, Integrated, Authoritative, Live }
}
scale! {
    /// How long the work's state lasts.
    Durability { None, Ephemeral, Durable }
}
scale! {
    /// The strongest kind of test behind the work.
    ProofLevel { Unit, Integration, Live }
}
scale! {
    /// Which documents the work changes.
    DocImpact { None, Owned, SharedPlan }
}
scale! {
    /// The built-in component levels. A matrix may add its own, which have no rank here.
    Maturity {
        Inventoried, ContractFrozen, RepoLanded, BaselineProved, PilotLive,
        QaProved, FleetReady, CutoverReady, DeprecationReady
    }
}
