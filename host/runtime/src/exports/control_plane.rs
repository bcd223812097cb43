//! The control-plane log: the wave's progress in Wave JS's entities and actions.

use anyhow::Result;
use serde_json::{Map, Value, json};
use wave_engine::{AgentStart, AttemptEnd, BundleState, Ending, Event, WaveState};
use wave_store::Entry;

use super::jsonl::catch_up;
use crate::desk::Desk;

/// One change to one entity.
struct Change {
    entity: &'static str,
    id: String,
    action: String,
    data: Value,
}

pub(crate) fn control_plane_log(desk: &Desk, state: &WaveState) -> Result<()> {
    let lane = &desk.plan.lane;
    let path = desk.repo.path(desk.layout().file("control-plane", ".jsonl"));
    catch_up(&desk.store, &desk.scope, &path, |entry| {
        let attempt = state.attempts.partition_point(|attempt| attempt.started <= entry.moment);
        let lines =
            changes(desk, state, entry, entry.event()?, attempt).into_iter().map(|change| {
                json!({
                    "recordVersion": 1,
                    "id": format!("ctrl-{}-{}", change.entity, hex::encode(&entry.hash[..4])),
                    "lane": lane.name,
                    "wave": desk.scope.wave,
                    "runKind": if lane.adhoc_run_id.is_some() { "adhoc" } else { "roadmap" },
                    "runId": lane.adhoc_run_id,
                    "entityType": change.entity,
                    "entityId": change.id,
                    "action": change.action,
                    "source": entry.actor,
                    "actor": entry.actor,
                    "recordedAt": entry.moment.at,
                    "attempt": (attempt > 0).then_some(attempt),
                    "data": change.data,
                })
            });
        Ok(lines.collect())
    })
}

fn changes(
    desk: &Desk,
    state: &WaveState,
    entry: &Entry,
    event: Event,
    attempt: usize,
) -> Vec<Change> {
    let (number, at) = (desk.scope.wave, entry.moment.at);
    let wave = format!("wave-{number}");
    let trace = desk.layout().trace(attempt as u32);
    let attempt_id = format!("{wave}-attempt-{attempt}");
    let change = |entity, id: &str, action: &str, data| Change {
        entity,
        id: id.into(),
        action: action.into(),
        data,
    };
    let of_agent = |start: &AgentStart, action, mut data: Value| {
        let agent = desk.plan.wave.agent(&start.agent_id);
        data["agentId"] = json!(start.agent_id);
        data["attemptNumber"] = json!(start.attempt);
        data["executorId"] = json!(start.executor);
        data["logPath"] = json!(agent.map(|agent| desk.layout().log(agent)));
        data["promptPath"] = json!(agent.map(|agent| desk.layout().prompt(agent)));
        change("agent_run", &format!("{attempt_id}-agent-{}", start.agent_id), action, data)
    };
    match event {
        Event::LaunchStarted(_) => {
            let agents: Vec<_> = desk.plan.wave.agents.iter().map(|agent| &agent.id).collect();
            let data = json!({ "waveId": wave, "waveNumber": number, "agentIds": agents, "runVariant": "live", "updatedAt": at });
            vec![change("wave_run", &wave, "started", data)]
        }
        Event::LaunchEnded(outcome) => {
            let data = json!({ "waveId": wave, "waveNumber": number, "attempts": outcome.attempts, "traceDir": trace, "failures": outcome.failures, "updatedAt": at });
            vec![change("wave_run", &wave, &outcome.kind.to_string(), data)]
        }
        Event::AttemptStarted { selected, .. } => {
            let agents: Vec<_> = selected.iter().map(|selected| &selected.agent_id).collect();
            let data = json!({
                "attemptId": attempt_id, "attemptNumber": attempt, "state": "running",
                "selectedAgentIds": agents, "createdAt": at, "updatedAt": at,
            });
            vec![change("attempt", &attempt_id, "running", data)]
        }
        Event::AttemptEnded(end) => {
            let action = if end.failures.is_empty() { "completed" } else { "failed" };
            let gates = json!({ "attemptNumber": attempt, "traceDir": trace, "gateSnapshot": gate_snapshot(&end) });
            let detail = end.failures.first().map(|failure| &failure.detail);
            vec![
                change("gate", &format!("{attempt_id}-gate"), "evaluated", gates),
                change(
                    "attempt",
                    &attempt_id,
                    action,
                    json!({ "state": action, "detail": detail, "updatedAt": at }),
                ),
            ]
        }
        Event::AgentStarted(start) => vec![of_agent(&start, "started", json!({ "startedAt": at }))],
        Event::AgentFinished { job, agent_id, result } => {
            let action = match result.report.ending {
                Ending::Done if result.exit_code == Some(0) => "completed",
                Ending::TimedOut | Ending::Idle => "timed_out",
                _ => "failed",
            };
            let runs = state.runs_of(&agent_id).iter().filter(|run| run.start.job == job);
            runs.map(|run| {
                let data = json!({ "exitCode": result.exit_code, "completedAt": at, "promptHash": run.start.fingerprint });
                of_agent(&run.start, action, data)
            })
            .collect()
        }
        Event::RerunRequested(request) => {
            let mut data = json!(request);
            data["state"] = "active".into();
            vec![change("rerun_request", &request.request_id, "requested", data)]
        }
        Event::RerunCleared { request_id } => {
            vec![change("rerun_request", &request_id, "cleared", json!({ "state": "cleared" }))]
        }
        Event::ProofChanged(bundle) => {
            let action = match bundle.state {
                BundleState::Active => "registered",
                BundleState::Superseded => "superseded",
                BundleState::Revoked => "revoked",
            };
            let mut data = json!(bundle);
            data["proofBundleId"] = json!(bundle.id);
            vec![change("proof_bundle", &bundle.id, action, data)]
        }
        Event::ContradictionChanged(changed) => {
            vec![change(
                "contradiction",
                &changed.contradiction_id,
                &changed.status.to_string(),
                json!(changed),
            )]
        }
        _ => Vec::new(),
    }
}

/// Every gate by name, and under `overall` the failure that stopped the attempt.
pub(crate) fn gate_snapshot(end: &AttemptEnd) -> Value {
    let mut snapshot: Map<_, _> =
        end.gates.iter().map(|it| (it.gate.to_string(), json!(it))).collect();
    let overall = match end.failures.first() {
        Some(first) => json!({
            "ok": false, "gate": first.gate, "statusCode": first.status_code,
            "detail": first.detail, "agentId": first.agent_id,
        }),
        None => {
            json!({ "ok": true, "gate": "pass", "statusCode": "pass", "detail": "", "agentId": null })
        }
    };
    snapshot.extend([
        ("gateMode".into(), json!("strict")),
        ("advisoryFailures".into(), json!([])),
        ("overall".into(), overall),
    ]);
    snapshot.into()
}
