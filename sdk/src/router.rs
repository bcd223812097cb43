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

use std::cmp::Reverse;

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

impl Candidate {
    /// The values of one attribute: its `role`, or each path that it `owns`.
    pub fn attribute(&self, name: &str) -> impl Iterator<Item = &str> {
        self.attributes.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

impl Request {
    /// The agent with this id.
    pub fn candidate(&self, id: &str) -> Option<&Candidate> {
        self.candidates.iter().find(|agent| agent.id == id)
    }

    /// What `wave`'s default router decides: a named agent, else the preferred, most proven or
    /// least busy owner of the capability.
    pub fn usual(&self) -> Assignment {
        let target = self.target.trim();
        if let Some(id) = target.strip_prefix("agent:").map(str::trim) {
            match self.candidate(id) {
                Some(agent) => Assignment::to(agent, "explicit-agent", named(agent)),
                None => Assignment::nobody("missing-agent", format!("The wave has no agent {id}.")),
            }
        } else if let Some(agent) = self.candidate(target) {
            Assignment::to(agent, "exact-agent-id", named(agent))
        } else if let Some(capability) = target.strip_prefix("capability:") {
            by_capability(self, &capability.trim().to_lowercase())
        } else {
            let detail = format!("{target} is neither an agent nor `capability:<name>`.");
            Assignment::nobody("unsupported-target", detail)
        }
    }
}

fn named(agent: &Candidate) -> String {
    format!("The request names {}.", agent.id)
}

fn by_capability(request: &Request, capability: &str) -> Assignment {
    let declares = |agent: &&Candidate| agent.capabilities.iter().any(|own| own == capability);
    let owners = request.candidates.iter().filter(declares);
    let owner = |id: &String| owners.clone().find(|agent| agent.id == *id);
    let assign = |agent: &Candidate, reason, why| {
        Assignment::to(agent, reason, format!("{} {why} {capability}.", agent.id))
    };

    // An assignment is load on its own assignee, so ranking again would flip it between equals.
    if let Some(agent) = request.current_assignee.as_ref().and_then(owner) {
        return assign(agent, "current-assignee", "already holds this request for");
    }
    if let Some(agent) = request.preferred.iter().find_map(owner) {
        return assign(agent, "preferred-agent", "is the preferred agent for");
    }
    match owners.min_by_key(|agent| (Reverse(agent.successes), agent.load, &agent.id)) {
        Some(agent) if agent.successes > 0 => {
            assign(agent, "same-wave-capability-owner", "has finished this wave's most work on")
        }
        Some(agent) => assign(agent, "least-busy-capability", "is the least busy agent with"),
        None => Assignment::nobody(
            "missing-capability-owner",
            format!("No agent of the wave declares {capability}."),
        ),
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
