//! What the security reviewers have said, taken together.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use wave_engine::markers::SecurityState;
use wave_engine::{Situation, Time, clip, gates};
use wave_plan::Role;

use crate::launch::owed_files;
use crate::layout::Layout;
use crate::{Repo, exports, files, now};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SecuritySummary {
    pub(crate) overall_state: Standing,
    total_findings: u64,
    total_approvals: u64,
    concern_agent_ids: Vec<String>,
    blocked_agent_ids: Vec<String>,
    agents: Vec<Review>,
}

/// Worst first. The summary takes the worst of its reviews.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Standing {
    Blocked,
    Pending,
    Concerns,
    Clear,
    NotApplicable,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    agent_id: String,
    title: String,
    state: Standing,
    findings: u64,
    approvals: u64,
    detail: String,
    report_path: Option<String>,
    ok: bool,
    status_code: String,
}

impl SecuritySummary {
    pub(crate) fn of(situation: Situation<'_>) -> Self {
        let reviews = situation.with_role(Role::Security).map(|agent| {
            let claim = situation.claims(agent).and_then(|claims| claims.security.as_ref());
            let fault = situation
                .skip(agent.role)
                .is_none()
                .then(|| gates::first_fault(situation, agent))
                .flatten();
            let has_concerns = claim.is_some_and(|claim| claim.state == SecurityState::Concerns);
            let passed = if has_concerns { "security-concerns" } else { "pass" };
            Review {
                agent_id: agent.id.clone(),
                title: agent.title.clone(),
                state: match claim.map(|claim| claim.state) {
                    Some(SecurityState::Blocked) => Standing::Blocked,
                    Some(SecurityState::Concerns) => Standing::Concerns,
                    Some(SecurityState::Clear) => Standing::Clear,
                    None if situation.skip(Role::Security).is_some() => Standing::NotApplicable,
                    None => Standing::Pending,
                },
                findings: claim.map_or(0, |claim| claim.findings),
                approvals: claim.map_or(0, |claim| claim.approvals),
                detail: claim.map(|claim| claim.detail.clone()).unwrap_or_default(),
                report_path: agent.report_path.clone(),
                ok: fault.is_none(),
                status_code: fault.map_or(passed.into(), |fault| fault.status_code),
            }
        });
        let agents: Vec<_> = reviews.collect();
        let total = |of: fn(&Review) -> u64| agents.iter().map(of).fold(0, u64::saturating_add);
        let ids =
            |state| agents.iter().filter(move |it| it.state == state).map(|it| it.agent_id.clone());
        Self {
            overall_state: agents
                .iter()
                .map(|it| it.state)
                .min()
                .unwrap_or(Standing::NotApplicable),
            total_findings: total(|review| review.findings),
            total_approvals: total(|review| review.approvals),
            concern_agent_ids: ids(Standing::Concerns).collect(),
            blocked_agent_ids: ids(Standing::Blocked).collect(),
            agents,
        }
    }

    pub(crate) fn to_json(&self, situation: Situation<'_>, at: Time) -> Value {
        let mut json = exports::stamped(situation, "wave-security-summary", at, json!(self));
        let reviews = self.agents.iter().map(|it| format!("{}: {}", it.agent_id, it.state));
        json["detail"] = reviews.collect::<Vec<_>>().join("; ").into();
        json
    }

    fn page(&self, wave: u32) -> String {
        let Self { overall_state, total_findings, total_approvals, .. } = self;
        let lines = self.agents.iter().map(
            |Review { agent_id, state, findings, approvals, detail, .. }| {
                let counts = format!("findings {findings}, approvals {approvals}");
                format!("- {agent_id} is {state} ({counts}) {}", clip(detail, 240))
                    .trim_end()
                    .to_owned()
                    + "\n"
            },
        );
        format!(
            "# Wave {wave} security summary\n\n- State: {overall_state}\n- Open findings: {total_findings}\n\
             - Approvals needed: {total_approvals}\n{}",
            lines.collect::<String>()
        )
    }
}

/// Writes the summary as JSON and as a page, except over a file that an agent owes.
pub(crate) fn write(repo: &Repo, situation: Situation<'_>) -> Result<()> {
    let summary = SecuritySummary::of(situation);
    let (json, page) = (summary.to_json(situation, now()), summary.page(situation.wave().number));
    let contents = [(".json", format!("{json:#}\n")), (".md", page)];
    for (ending, content) in contents {
        let path = Layout::of(situation.plan).file("security", ending);
        if situation.agents().flat_map(owed_files).all(|owed| *owed != path) {
            files::replace(&repo.path(path), content)?;
        }
    }
    Ok(())
}
