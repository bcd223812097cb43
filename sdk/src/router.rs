//! The `router` world: who answers a request.
//!
//! ```
//! use wave_sdk::router::{Assignment, Candidate, Request, Router};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Idlest {}
//!
//! impl Router for Idlest {
//!     fn route(&self, request: &Request) -> Assignment {
//!         match request.candidates.iter().min_by_key(|agent| agent.load) {
//!             Some(agent) => Assignment::to(agent, "idlest", "It has the least to do."),
//!             None => Assignment::nobody("no-agents", "The wave has no agents."),
//!         }
//!     }
//! }
//!
//! wave_sdk::export_router!(Idlest, name = "idlest");
//!
//! let agent = |id: &str, load| Candidate { id: id.into(), load, ..Candidate::default() };
//! let request = Request { candidates: vec![agent("A1", 2), agent("A2", 0)], ..Request::default() };
//! assert_eq!(Idlest {}.route(&request).assignee.unwrap(), "A2");
//! ```

use bindings::exports::wave::router::routing::Guest;
pub use bindings::exports::wave::router::routing::{Assignment, Candidate, Request};

use crate::{Export, Grants, Settings};

#[doc(hidden)]
#[allow(unsafe_code, missing_docs, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit/router",
        pub_export_macro: true,
        additional_derives: [PartialEq, Default],
        with: {
            "wave:host/log@0.1.0": crate::host::bindings::wave::host::log,
            "wave:host/workspace@0.1.0": crate::host::bindings::wave::host::workspace,
        },
    });
}

/// Chooses who answers a request.
pub trait Router: Settings {
    /// What the router asks to be allowed.
    const GRANTS: Grants = Grants::NONE;

    /// Assigns one target of a request.
    fn route(&self, request: &Request) -> Assignment;
}

impl Assignment {
    /// Gives the target to `agent`. `reason` is a kebab-case word, and `detail` a sentence.
    pub fn to(agent: &Candidate, reason: &str, detail: impl Into<String>) -> Self {
        Self { assignee: Some(agent.id.clone()), ..Self::nobody(reason, detail) }
    }

    /// Leaves the target unassigned.
    pub fn nobody(reason: &str, detail: impl Into<String>) -> Self {
        Self { assignee: None, reason: reason.into(), detail: detail.into() }
    }
}

impl<T: Router> Guest for Export<T> {
    fn route(settings: String, request: Request) -> Assignment {
        let router: T = crate::configure(&settings).unwrap_or_else(|error| panic!("{error}"));
        router.route(&request)
    }
}

/// Exports a [`Router`](crate::router::Router) as the plugin `name`.
#[macro_export]
macro_rules! export_router {
    ($plugin:ty, name = $name:literal) => {
        $crate::__export!($plugin, $name, "router", router, Router);
    };
}
