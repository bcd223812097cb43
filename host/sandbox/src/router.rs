//! The `router` world: who answers a request.

use serde::{Deserialize, Serialize};

use crate::fault::require;
use crate::instance::size_of_input;
use crate::manifest::is_word;
use crate::settings::without_nulls;
use crate::wire::records;
use crate::{Access, Answer, Cause, Fault, Plugin, Settings, World};

/// All that a router is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Input {
    /// The plugin's settings.
    pub settings: Settings,
    /// The target to assign.
    pub request: Request,
}

records! {
    /// One target of a request, and who could take it.
    pub struct Request {
        /// The request's id.
        pub id: String,
        /// As written: `agent:<id>`, a bare agent id, `capability:<name>` or anything else.
        pub target: String,
        /// Who asked.
        pub author: String,
        /// The request's one-line text.
        pub summary: String,
        /// The paths, components or tickets that it is about.
        pub artifact_refs as "artifact-refs": Vec<String>,
        /// Every agent of the wave, whether or not it has the capability.
        pub candidates: Vec<Candidate>,
        /// The agents that the configuration prefers for the requested capability, best first.
        pub preferred: Vec<String>,
        /// Who holds this target now.
        pub current_assignee as "current-assignee": Option<String>,
        /// Further facts, by name.
        pub attributes: Vec<(String, String)>,
    }

    /// An agent of the wave.
    pub struct Candidate {
        /// The agent's id.
        pub id: String,
        /// What it declares it can do, in lower case.
        pub capabilities: Vec<String>,
        /// Work with the requested capability that it has finished in this wave.
        pub successes: u32,
        /// Its unfinished work, of any kind.
        pub load: u32,
        /// Further facts, by name.
        pub attributes: Vec<(String, String)>,
    }

    /// Who takes the target, and why.
    pub struct Assignment {
        /// One of the candidates, or nobody.
        pub assignee: Option<String>,
        /// A word for scripts, such as `least-busy-capability`.
        pub reason: String,
        /// A sentence for people.
        pub detail: String,
    }
}

impl Plugin {
    /// Asks a router who takes one target of a request.
    pub fn route(&self, input: &Input, access: &Access) -> Result<Answer<Assignment>, Fault> {
        let ask = || {
            let permissions = self.permissions(access, &input.settings);
            let mut instance = self.instantiate(World::Router, permissions)?;
            let params = (without_nulls(&input.settings).to_string(), &input.request);
            let answer = instance.call("route", params, size_of_input(input))?;
            check(&input.request, &answer.value)?;
            Ok(answer)
        };
        ask().map_err(|cause| self.fault(cause))
    }
}

fn check(request: &Request, Assignment { assignee, reason, .. }: &Assignment) -> Result<(), Cause> {
    if let Some(id) = assignee {
        let is_candidate = request.candidates.iter().any(|candidate| candidate.id == *id);
        require!(is_candidate, "the assignee `{id}` is not a candidate");
    }
    require!(is_word(reason), "the reason `{reason}` is not a word of a-z, 0-9 and `-`");
    Ok(())
}
