//! The wave's promotions: whether their owners claim them, and whether the matrix shows them.

use wave_plan::{Agent, Promotion, Role};

use super::result::{Failure, Finding, Siblings, finding};
use super::{Gate, builders};
use crate::Situation;
use crate::markers::ProofState;

/// Judges each promotion whose owners have all had their turn.
pub(super) fn promotions(
    situation: Situation<'_>,
    has_had_turn: fn(&Agent) -> bool,
) -> Vec<Failure> {
    let wave = situation.wave();
    let has_builders = situation.agents().any(|agent| agent.builder);
    if wave.closure.require_promotions && has_builders && wave.component_promotions.is_empty() {
        let found =
            finding("missing-component-promotions", "the wave has builders but promotes nothing");
        return vec![Failure::new(Gate::Component, found)];
    }
    let ready =
        wave.component_promotions.iter().filter(|it| owners(situation, it).all(has_had_turn));
    let mut failures: Vec<_> = ready.filter_map(|it| promotion(situation, it)).collect();
    failures.sort_by_key(|failure| failure.status_code != SIBLING_PENDING);
    failures
}

pub(crate) const SIBLING_PENDING: &str = "shared-component-sibling-pending";

fn promotion(situation: Situation<'_>, promotion: &Promotion) -> Option<Failure> {
    let Promotion { component_id: id, target_level: level } = promotion;
    let claims_it = |owner: &Agent| {
        let claim = situation.claims(owner).and_then(|claims| claims.component(id));
        claim.is_some_and(|claim| claim.state == ProofState::Met && claim.level == *level)
    };
    let (satisfied, waiting): (Vec<_>, Vec<_>) = owners(situation, promotion)
        .partition(|owner| claims_it(owner) && builders::contract(situation, owner).is_none());
    let failing = waiting.iter().filter(|owner| builders::contract(situation, owner).is_some());
    let siblings = (!satisfied.is_empty() && !waiting.is_empty()).then(|| Siblings {
        owner_agent_ids: ids(owners(situation, promotion)),
        satisfied_agent_ids: ids(satisfied),
        waiting_on_agent_ids: ids(waiting.iter().copied()),
        failed_own_contract_agent_ids: ids(failing.copied()),
    });
    let found = if let Some(Siblings { waiting_on_agent_ids: awaited, .. }) = &siblings {
        finding(SIBLING_PENDING, format!("{id} still waits for {}", awaited.join(", ")))
    } else if situation.wave().closure.require_promotions
        && !owners(situation, promotion).any(claims_it)
    {
        finding("component-promotion-gap", format!("no owner claims {id} at {level}"))
    } else {
        return None;
    };
    let failure = about(id, Gate::Component, found).blaming(waiting);
    Some(Failure { siblings: siblings.map(Box::new), ..failure })
}

fn ids<'a>(agents: impl IntoIterator<Item = &'a Agent>) -> Vec<String> {
    agents.into_iter().map(|agent| agent.id.clone()).collect()
}

pub(super) fn matrix(situation: Situation<'_>) -> Vec<Failure> {
    let file = &situation.plan.lane.paths.component_matrix;
    let judge = |promotion: &Promotion| {
        let Promotion { component_id: id, target_level: target } = promotion;
        let found = match situation.state.observation.levels.get(id) {
            Some(level) if level == target => return None,
            Some(level) => finding(
                "component-current-level-stale",
                format!("{file} has {id} at {level}, not at {target}"),
            ),
            None => finding("unknown-component", format!("{file} has no readable entry for {id}")),
        };
        let failure = about(id, Gate::ComponentMatrix, found);
        Some(match situation.with_role(Role::Documentation).next() {
            Some(steward) => failure.blaming([steward]),
            None => failure.blaming(situation.agents().filter(|agent| agent.owns(file))),
        })
    };
    situation.wave().component_promotions.iter().filter_map(judge).collect()
}

fn about(id: &str, gate: Gate, found: Finding) -> Failure {
    Failure { component_id: Some(id.into()), ..Failure::new(gate, found) }
}

fn owners<'a>(situation: Situation<'a>, promotion: &Promotion) -> impl Iterator<Item = &'a Agent> {
    situation
        .agents()
        .filter(|agent| agent.builder && agent.components.contains(&promotion.component_id))
}
