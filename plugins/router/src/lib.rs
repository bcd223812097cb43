//! The default router: a named agent, else the preferred, most proven or least busy owner of the
//! capability.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Deserialize;
use wave_sdk::router::{Assignment, Candidate, Request, Router};

#[derive(Deserialize, JsonSchema)]
struct ByCapability {}

impl Router for ByCapability {
    fn route(&self, request: &Request) -> Assignment {
        let target = request.target.trim();
        let agent = |id: &str| request.candidates.iter().find(|agent| agent.id == id);
        if let Some(id) = target.strip_prefix("agent:").map(str::trim) {
            match agent(id) {
                Some(agent) => Assignment::to(agent, "explicit-agent", named(agent)),
                None => Assignment::nobody("missing-agent", format!("The wave has no agent {id}.")),
            }
        } else if let Some(agent) = agent(target) {
            Assignment::to(agent, "exact-agent-id", named(agent))
        } else if let Some(capability) = target.strip_prefix("capability:") {
            by_capability(request, &capability.trim().to_lowercase())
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

wave_sdk::export_router!(ByCapability, name = "default-router");
