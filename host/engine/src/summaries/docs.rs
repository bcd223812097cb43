//! The documents that a wave's work has made out of date, and who must mend each.

use serde::Serialize;
use wave_plan::{Agent, DocImpact};

use crate::Situation;

/// A document that the wave's work has made out of date.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DocsItem {
    /// Stable within the wave.
    pub id: String,
    /// What sort of document.
    pub kind: DocsKind,
    /// Whose work calls for the change.
    pub agent_id: Option<String>,
    /// Who must make it.
    pub owner_agent_id: String,
    /// The document.
    pub path: String,
    /// What to do.
    pub summary: String,
    /// The agent's note.
    pub detail: String,
    /// Whose inboxes show it.
    pub targets: Vec<String>,
}

/// Whose document it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DocsKind {
    /// The agent's own.
    OwnedDoc,
    /// One of the lane's shared plans.
    SharedPlan,
    /// The component matrix.
    ComponentMatrix,
}

/// The documents that the wave's work has made out of date.
pub fn docs_queue(situation: Situation<'_>) -> Vec<DocsItem> {
    docs_arising(situation, &situation.wave().agents)
}

/// The part of the [`docs_queue`] that is one agent's. Only the steward has any from others' work.
pub fn docs_owed_by(situation: Situation<'_>, agent: &Agent) -> Vec<DocsItem> {
    let mut items = match agent.id == situation.wave().bindings.documentation_agent_id {
        true => docs_queue(situation),
        false => docs_arising(situation, std::slice::from_ref(agent)),
    };
    items.retain(|item| item.owner_agent_id == agent.id);
    items
}

fn docs_arising(situation: Situation<'_>, agents: &[Agent]) -> Vec<DocsItem> {
    let (lane, wave) = (&situation.plan.lane, situation.wave());
    let steward = &wave.bindings.documentation_agent_id;
    let deltas =
        agents.iter().filter_map(|it| Some((it, situation.claims(it)?.doc_delta.as_ref()?)));
    let mut items = Vec::new();
    for (agent, delta) in deltas {
        let (kind, word, owner, paths) = match delta.state {
            DocImpact::None => continue,
            DocImpact::Owned => (DocsKind::OwnedDoc, "owned", &agent.id, &delta.paths),
            DocImpact::SharedPlan => {
                let paths =
                    if delta.paths.is_empty() { &lane.shared_plan_docs } else { &delta.paths };
                (DocsKind::SharedPlan, "shared", steward, paths)
            }
        };
        items.extend(paths.iter().map(|path| DocsItem {
            id: format!("{}:{word}:{path}", agent.id),
            kind,
            agent_id: Some(agent.id.clone()),
            owner_agent_id: owner.clone(),
            path: path.clone(),
            summary: format!("Reflect {}'s work in {path}", agent.id),
            detail: delta.detail.clone(),
            targets: vec![owner.clone()],
        }));
    }
    items.extend(wave.component_promotions.iter().map(|promotion| DocsItem {
        id: format!("component-matrix:{}", promotion.component_id),
        kind: DocsKind::ComponentMatrix,
        agent_id: None,
        owner_agent_id: steward.clone(),
        path: lane.paths.component_matrix.clone(),
        summary: format!(
            "Set currentLevel of {} to {}",
            promotion.component_id, promotion.target_level
        ),
        detail: String::new(),
        targets: vec![steward.clone()],
    }));
    items
}
