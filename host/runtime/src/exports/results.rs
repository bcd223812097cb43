//! An agent's result as a summary and as an envelope. Gates read neither.

use anyhow::Result;
use serde_json::{Value, json};
use wave_engine::markers::{Claims, ProofState};
use wave_engine::{Adjudication, AgentResult, AgentRun, Ending, RunPlan, Time, WaveState};
use wave_plan::{Agent, Role};

use crate::layout::{Layout, file_name};
use crate::{Repo, files};

/// Writes the files of a run that has ended.
pub(crate) fn result(repo: &Repo, plan: &RunPlan, agent: &Agent, run: &AgentRun) -> Result<()> {
    let Some((ended, result)) = &run.end else { return Ok(()) };
    let layout = Layout::of(plan);
    let export = Export { repo, agent, run, result, completed_at: ended.at };
    files::replace_json(&repo.path(layout.summary(agent)), &export.summary(layout))?;
    let envelope = export.envelope(plan.wave.number);
    files::replace_json(&repo.path(layout.envelope(agent, run.start.attempt)), &envelope)?;
    if let Ending::TurnLimit { limit: Some(limit) } = result.report.ending {
        note_turn_limit(repo, &layout.preview(agent), limit)?;
    }
    Ok(())
}

/// Writes what was decided about garbled markers.
pub(crate) fn adjudications(repo: &Repo, plan: &RunPlan, state: &WaveState) -> Result<()> {
    let decided = wave_engine::adjudications(plan, state);
    decided
        .iter()
        .try_for_each(|it| files::replace_json(&repo.path(adjudication_path(plan, it)), it))
}

pub(crate) fn adjudication_path(plan: &RunPlan, adjudication: &Adjudication) -> String {
    let name = plan.wave.agent(&adjudication.agent_id).map_or("removed", file_name);
    Layout::of(plan).file("closure", &format!("/attempt-{}/{name}.json", adjudication.attempt))
}

fn note_turn_limit(repo: &Repo, preview: &str, limit: u32) -> Result<()> {
    let path = repo.path(preview);
    let written =
        std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    let Some(mut preview) = written.filter(|preview| preview["limits"].is_object()) else {
        return Ok(());
    };
    preview["limits"]["observedTurnLimit"] = limit.into();
    preview["limits"]["observedTurnLimitSource"] = "runtime-log".into();
    files::replace_json(&path, &preview)
}

struct Export<'a> {
    repo: &'a Repo,
    agent: &'a Agent,
    run: &'a AgentRun,
    result: &'a AgentResult,
    completed_at: Time,
}

impl Export<'_> {
    fn summary(&self, layout: Layout<'_>) -> Value {
        let (agent, report) = (self.agent, &self.result.report);
        let (reason, hint, turn_limit) = match &report.ending {
            Ending::Done if self.result.exit_code == Some(0) => (None, None, None),
            Ending::TurnLimit { limit } => (Some("max-turns"), None, *limit),
            Ending::TimedOut | Ending::Idle => (Some("timeout"), None, None),
            Ending::RateLimited { .. } => (Some("status-detail"), Some("rate limit"), None),
            Ending::Auth { message }
            | Ending::Failed { message }
            | Ending::PluginFault { message } => (Some("exit-code"), Some(message.as_str()), None),
            Ending::Done | Ending::Interrupted | Ending::Lost => (Some("exit-code"), None, None),
        };
        let mut summary = json!({
            "agentId": agent.id,
            "promptHash": self.run.start.fingerprint,
            "exitCode": self.result.exit_code,
            "completedAt": self.completed_at,
            "deliverables": self.deliverables(),
            "proofArtifacts": self.proof_artifacts(),
            "terminationReason": reason,
            "terminationHint": hint,
            "terminationObservedTurnLimit": turn_limit,
            "logPath": layout.log(agent),
            "reportPath": agent.report_path,
            "usage": report.usage,
        });
        if let (Value::Object(summary), Value::Object(claims)) =
            (&mut summary, json!(report.claims))
        {
            summary.extend(claims);
        }
        summary
    }

    fn envelope(&self, wave: u32) -> Value {
        let claims = &self.result.report.claims;
        let proof = claims.proof.as_ref();
        let (role, section) = role_section(self.agent.role, claims);
        let mut envelope = json!({
            "schemaVersion": 2,
            "agentId": self.agent.id,
            "waveNumber": wave,
            "attempt": self.run.start.attempt,
            "completedAt": self.completed_at,
            "exitCode": self.result.exit_code,
            "role": role,
            "_synthesizedFromLegacy": true,
            "proof": {
                "state": match proof.map(|proof| proof.state) {
                    Some(ProofState::Met) => "satisfied",
                    Some(ProofState::Gap) => "partial",
                    None => "not_applicable",
                },
                "completion": proof.map(|proof| proof.completion),
                "durability": proof.map(|proof| proof.durability),
                "proofLevel": proof.map(|proof| proof.proof),
                "detail": proof.map(|proof| &proof.detail),
            },
            "deliverables": self.deliverables(),
            "proofArtifacts": self.proof_artifacts(),
            "gaps": claims.gaps,
            "unresolvedBlockers": [],
            "riskNotes": [],
            "facts": [],
            "implementation": {
                "docDelta": claims.doc_delta.as_ref().map_or(json!({ "state": "none", "paths": [], "detail": null }), |it| json!(it)),
                "components": claims.components,
            },
        });
        if let Some((key, content)) = section {
            envelope[key] = content;
        }
        null_empty_details(&mut envelope);
        envelope
    }

    fn deliverables(&self) -> Vec<Value> {
        self.agent.deliverables.iter().map(|path| self.file(path)).collect()
    }

    fn proof_artifacts(&self) -> Vec<Value> {
        let describe = |artifact: &wave_plan::ProofArtifact| {
            let mut file = self.file(&artifact.path);
            file["kind"] = json!(artifact.kind);
            file["requiredFor"] = json!(artifact.required_for);
            file
        };
        self.agent.proof_artifacts.iter().map(describe).collect()
    }

    fn file(&self, path: &str) -> Value {
        let hash = self.result.files.get(path);
        let modified = self.repo.path(path).metadata().and_then(|file| file.modified()).ok();
        let modified =
            modified.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(Time::from);
        json!({ "path": path, "exists": hash.is_some(), "sha256": hash, "modifiedAt": modified })
    }
}

/// The envelope's name for a role, and the section that holds that role's claim.
fn role_section(role: Role, claims: &Claims) -> (Role, Option<(&'static str, Value)>) {
    let section = match role {
        Role::Implementation | Role::Infra | Role::Research => return (Role::Implementation, None),
        Role::Design => ("design", json!(claims.design)),
        Role::ContEval => ("contEval", json!(claims.eval)),
        Role::Security => ("security", json!(claims.security)),
        Role::Integration => ("integration", json!(claims.integration)),
        Role::Documentation => ("documentation", json!({ "docClosure": claims.doc_closure })),
        Role::ContQa => ("contQa", json!({ "verdict": claims.verdict, "gateClaims": claims.gate })),
        Role::Deploy => {
            let last = claims.deploy_statuses.last();
            let deploy = json!({
                "state": last.map(|status| status.state),
                "environment": last.map(|status| &status.service),
                "healthCheck": null,
                "rolloutArtifact": null,
                "detail": last.map(|status| &status.detail),
            });
            ("deploy", deploy)
        }
    };
    (role, Some(section))
}

fn null_empty_details(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(null_empty_details),
        Value::Object(fields) => {
            fields.values_mut().for_each(null_empty_details);
            if let Some(detail) = fields.get_mut("detail").filter(|detail| *detail == "") {
                *detail = Value::Null;
            }
        }
        _ => {}
    }
}
