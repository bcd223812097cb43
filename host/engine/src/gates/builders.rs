//! What a builder claims and leaves behind, against what it was asked for.

use std::fmt::Display;

use wave_plan::{Agent, ExitContract};

use super::result::{Failure, Finding, finding, noting};
use super::{Gate, judging};
use crate::markers::{Claims, Kind, ProofState};
use crate::{AgentResult, Pass, Situation};

pub(super) fn contract(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    let contract = agent.exit_contract.filter(|_| agent.builder)?;
    judging(situation, Gate::Implementation, agent, |result| {
        let result = result
            .ok_or_else(|| finding("missing-summary", format!("{} has not run", agent.id)))?;
        let claims = &result.report.claims;
        proof(agent, contract, claims)?;
        doc_delta(agent, contract, claims)?;
        agent.components.iter().try_for_each(|id| component(agent, id, claims))?;
        files(situation, agent, result)
    })
}

pub(super) fn deliverables(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    let judge =
        |result: Option<&AgentResult>| result.map_or(Ok(()), |it| files(situation, agent, it));
    let failure = judging(situation, Gate::Deliverables, agent, judge)?;
    Some(Failure { pass: Pass::last(agent), ..failure })
}

pub(super) fn infra(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    let broken = situation.claims(agent)?.infra_statuses.iter().rfind(|status| status.blocks())?;
    let what = format!("{} reports {} as {}", agent.id, broken.target, broken.state);
    let found = finding(format!("infra-{}", broken.state), noting(what, &broken.detail));
    judging(situation, Gate::Infra, agent, |_| Err(found))
}

fn proof(agent: &Agent, contract: ExitContract, claims: &Claims) -> Result<(), Finding> {
    let codes = ["invalid-wave-proof-format", "missing-wave-proof"];
    let absent =
        || unstated(agent, "[wave-proof]", claims.diagnostics.rejected(Kind::Proof), codes);
    let proof = claims.proof.as_ref().ok_or_else(absent)?;
    if proof.state == ProofState::Gap {
        let what = format!("{} reports a gap in its proof", agent.id);
        return Err(finding("wave-proof-gap", noting(what, &proof.detail)));
    }
    at_least(agent, "completion-gap", proof.completion, contract.completion)?;
    at_least(agent, "durability-gap", proof.durability, contract.durability)?;
    at_least(agent, "proof-level-gap", proof.proof, contract.proof)
}

fn doc_delta(agent: &Agent, contract: ExitContract, claims: &Claims) -> Result<(), Finding> {
    let codes = ["invalid-doc-delta-format", "missing-doc-delta"];
    let rejected = claims.diagnostics.rejected(Kind::DocDelta);
    let delta = claims
        .doc_delta
        .as_ref()
        .ok_or_else(|| unstated(agent, "[wave-doc-delta]", rejected, codes))?;
    at_least(agent, "doc-impact-gap", delta.state, contract.doc_impact)
}

fn component(agent: &Agent, id: &str, claims: &Claims) -> Result<(), Finding> {
    let claim = claims.component(id).ok_or_else(|| {
        let codes = ["invalid-wave-component-format", "missing-wave-component"];
        let marker = format!("[wave-component] component={id}");
        unstated(agent, &marker, claims.diagnostics.rejected_component(id), codes)
    })?;
    let target = agent.component_targets.get(id).and_then(Option::as_ref);
    if let Some(target) = target.filter(|target| **target != claim.level) {
        let detail = format!("{} claims {id} at {}, not at {target}", agent.id, claim.level);
        return Err(finding("component-level-mismatch", detail));
    }
    if claim.state == ProofState::Gap {
        let what = format!("{} reports a gap in {id}", agent.id);
        return Err(finding("component-gap", noting(what, &claim.detail)));
    }
    Ok(())
}

fn files(situation: Situation<'_>, agent: &Agent, result: &AgentResult) -> Result<(), Finding> {
    let deliverables = agent.deliverables.iter().map(|path| ("missing-deliverable", path));
    let artifacts = agent.proof_artifacts.iter().filter(|artifact| agent.requires(artifact));
    let mut owed = deliverables.chain(artifacts.map(|it| ("missing-proof-artifact", &it.path)));
    match owed.find(|(_, path)| !situation.has_file(result, path)) {
        Some((code, path)) => {
            Err(finding(code, format!("{} owes {path}, which is missing", agent.id)))
        }
        None => Ok(()),
    }
}

/// A marker that was garbled is told apart from one that was never given.
fn unstated(agent: &Agent, marker: &str, rejected: bool, [invalid, missing]: [&str; 2]) -> Finding {
    match rejected {
        true => finding(invalid, format!("{}'s {marker} line was rejected", agent.id)),
        false => finding(missing, format!("{} stated no {marker}", agent.id)),
    }
}

fn at_least<T: Ord + Display>(
    agent: &Agent,
    code: &str,
    claimed: T,
    owed: Option<T>,
) -> Result<(), Finding> {
    match owed.filter(|owed| claimed < *owed) {
        Some(owed) => {
            let detail = format!("{} claims {claimed}, and its contract asks for {owed}", agent.id);
            Err(finding(code, detail))
        }
        None => Ok(()),
    }
}
