//! Routes a request to the agent who stands for the owners of its files.
//!
//! A request that names an agent, or whose files nobody here owns, is routed as usual.

mod file;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use wave_plugin_patterns::{Pattern, path};
use wave_sdk::Grants;
use wave_sdk::router::{Assignment, Candidate, Request, Router};

use crate::file::Rules;

#[derive(Deserialize, JsonSchema)]
struct CodeOwners {
    /// The agent id, capability or role that stands for an owner. Unless it is listed here,
    /// `@acme/db` and `@db` stand for `db`.
    #[serde(default)]
    owners: BTreeMap<String, String>,
}

/// An agent's claim to a request.
struct Claim<'a> {
    agent: &'a Candidate,
    /// Whether it has the capability that was asked for.
    is_capable: bool,
    /// The request's files that it owns.
    files: Vec<&'a str>,
}

impl Router for CodeOwners {
    const GRANTS: Grants = Grants { read: &file::PLACES, ..Grants::NONE };

    fn route(&self, request: &Request) -> Assignment {
        let (usual, target) = (request.usual(), request.target.trim());
        let names_agent = target.starts_with("agent:") || request.candidate(target).is_some();
        if names_agent || request.artifact_refs.is_empty() || usual.reason == "current-assignee" {
            return usual;
        }
        let rules = match Rules::read() {
            Ok(rules) => rules,
            Err(problem) => return Assignment::nobody("unreadable-codeowners", problem),
        };
        let files = request.artifact_refs.iter().map(|reference| path(reference));
        let owners: BTreeMap<_, _> = files.map(|file| (file, rules.owners(file))).collect();
        let is_code_owner = |agent: &Candidate, file: &str| {
            owners[file].iter().any(|owner| self.stands_for(agent, owner))
        };
        let by_file = best(request, is_code_owner).map(|it| (it, "code-owner", "in CODEOWNERS"));
        let by_wave = || best(request, owns_in_wave).map(|it| (it, "path-owner", "in this wave"));
        // Owning the files does not outweigh lacking a capability that another agent has.
        let is_fit = |(claim, ..): &(Claim<'_>, _, _)| claim.is_capable || usual.assignee.is_none();
        match by_file.filter(is_fit).or_else(|| by_wave().filter(is_fit)) {
            Some((Claim { agent, files, .. }, reason, place)) => {
                Assignment::to(agent, reason, format!("{} owns {} {place}.", agent.id, files[0]))
            }
            None => usual,
        }
    }
}

impl CodeOwners {
    fn stands_for(&self, agent: &Candidate, owner: &str) -> bool {
        let listed = self.owners.iter().find(|(key, _)| key.eq_ignore_ascii_case(owner));
        let last_part = || owner.strip_prefix('@')?.rsplit('/').next();
        let Some(name) = listed.map(|(_, name)| name.as_str()).or_else(last_part) else {
            return false;
        };
        let names = [&agent.id].into_iter().chain(&agent.capabilities).map(String::as_str);
        names.chain(agent.attribute("role")).any(|own| own.eq_ignore_ascii_case(name))
    }
}

fn owns_in_wave(agent: &Candidate, file: &str) -> bool {
    let mut owned = agent.attribute("owns").filter_map(|it| Pattern::new(&format!("/{it}")));
    owned.any(|pattern| pattern.covers(file))
}

/// The capable owner of the most files, and then the least busy. Nobody answers their own request.
fn best<'a>(request: &'a Request, owns: impl Fn(&Candidate, &str) -> bool) -> Option<Claim<'a>> {
    let capability = request.target.trim().strip_prefix("capability:");
    let capability = capability.map(|name| name.trim().to_lowercase());
    let claim = |agent: &'a Candidate| {
        let files = request.artifact_refs.iter().map(|reference| path(reference));
        let is_capable = capability.as_ref().is_some_and(|it| agent.capabilities.contains(it));
        Claim { agent, is_capable, files: files.filter(|file| owns(agent, file)).collect() }
    };
    let others = request.candidates.iter().filter(|agent| agent.id != request.author);
    let claims = others.map(claim).filter(|claim| !claim.files.is_empty());
    claims.min_by_key(|it| (!it.is_capable, Reverse(it.files.len()), it.agent.load, &it.agent.id))
}

wave_sdk::export_router!(CodeOwners, name = "codeowners");
