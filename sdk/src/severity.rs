//! The `severity-policy` world: what blocks a wave. Times are Unix milliseconds.
//!
//! ```
//! use wave_sdk::severity::{Decision, Policy, Record, Severity};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Watched {
//!     /// Records about paths that start with this are hard.
//!     prefix: String,
//! }
//!
//! impl Policy for Watched {
//!     fn decide(&self, record: &Record, _now: u64) -> Decision {
//!         if record.artifact_refs.iter().any(|path| path.starts_with(&self.prefix)) {
//!             record.decision(Severity::Hard, true, "it touches a watched path")
//!         } else {
//!             record.decision(Severity::Advisory, false, "it touches no watched path")
//!         }
//!     }
//! }
//!
//! wave_sdk::export_severity_policy!(Watched, name = "watched");
//!
//! let record = Record { artifact_refs: vec!["db/schema.sql".into()], ..Record::default() };
//! assert!(Watched { prefix: "db/".into() }.decide(&record, 0).blocking);
//! ```

use bindings::exports::wave::severity_policy::policy::Guest;
pub use bindings::exports::wave::severity_policy::policy::{
    Decision, Priority, Record, Severity, Status,
};

use crate::{Export, Grants, Settings};

#[doc(hidden)]
#[allow(unsafe_code, missing_docs, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit/severity-policy",
        pub_export_macro: true,
        additional_derives: [PartialEq],
        additional_type_attributes: {
            "wave:severity-policy/policy@0.1.0/record": [#[derive(Default)]],
            "wave:severity-policy/policy@0.1.0/status": [#[derive(Default)]],
            "wave:severity-policy/policy@0.1.0/priority": [#[derive(Default)]],
        },
        additional_member_attributes: {
            "wave:severity-policy/policy@0.1.0/status.open": [#[default]],
            "wave:severity-policy/policy@0.1.0/priority.normal": [#[default]],
        },
        with: {
            "wave:host/log@0.1.0": crate::host::bindings::wave::host::log,
            "wave:host/workspace@0.1.0": crate::host::bindings::wave::host::workspace,
        },
    });
}

/// Decides how much each record matters.
pub trait Policy: Settings {
    /// What the policy asks to be allowed.
    const GRANTS: Grants = Grants::NONE;

    /// Judges one record. The host refuses an answer that lowers a declared critical severity.
    fn decide(&self, record: &Record, now: u64) -> Decision;

    /// Judges a batch. Override it to do some work only once, such as reading a file.
    fn decide_all(&self, records: &[Record], now: u64) -> Vec<Decision> {
        records.iter().map(|record| self.decide(record, now)).collect()
    }
}

impl Record {
    /// A decision about this record that does not change with time.
    pub fn decision(&self, severity: Severity, blocking: bool, reason: &str) -> Decision {
        let (id, reason) = (self.id.clone(), reason.into());
        Decision { id, severity, blocking, reason, ask_again_at: None }
    }
}

impl<T: Policy> Guest for Export<T> {
    fn decide(settings: String, now: u64, records: Vec<Record>) -> Vec<Decision> {
        let policy: T = crate::configure(&settings).unwrap_or_else(|error| panic!("{error}"));
        policy.decide_all(&records, now)
    }
}

/// Exports a [`Policy`](crate::severity::Policy) as the plugin `name`.
#[macro_export]
macro_rules! export_severity_policy {
    ($plugin:ty, name = $name:literal) => {
        $crate::__export!($plugin, $name, "severity-policy", severity, Policy);
    };
}
