//! What a bundle says of itself: whose attempt it is, under which rules, and after what.

use serde_json::{Value, json};
use wave_engine::summaries::RuntimeAssignment;
use wave_engine::{AgentRun, Attempt, Gate, RunPlan, Situation, Time, current_executor};
use wave_plan::{Agent, SkillSet};

pub(super) fn of_attempt(situation: Situation<'_>, attempt: &Attempt, ended: Time) -> Value {
    let RunPlan { lane, wave, .. } = situation.plan;
    let launcher = situation.state.launch.as_ref().map(|launch| {
        let mut json = json!(launch.options);
        json["timeoutMinutes"] = (launch.options.timeout.as_secs_f64() / 60.0).into();
        json["maxRetriesPerWave"] = launch.options.max_retries.into();
        json
    });
    json!({
        "traceVersion": 2,
        "replayMode": "hermetic",
        "runKind": if lane.adhoc_run_id.is_some() { "adhoc" } else { "roadmap" },
        "runId": lane.adhoc_run_id,
        "lane": lane.name,
        "wave": wave.number,
        "waveFile": wave.file,
        "waveFileHash": wave.file_hash,
        "attempt": attempt.number,
        "cumulativeAttemptCount": situation.state.attempts.len(),
        "capturedAt": ended,
        "launcher": launcher,
        "roles": wave.bindings,
        "validation": wave.closure,
        "replayContext": { "lane": lane.name, "roles": wave.bindings, "validation": wave.closure },
        "historySnapshot": history(situation),
    })
}

/// Every start of an agent so far, and what the final review said of each attempt.
fn history(situation: Situation<'_>) -> Value {
    let mut runs: Vec<_> = situation.state.runs.values().flatten().collect();
    runs.sort_by_key(|run| run.started);
    let start = |AgentRun { start, .. }: &AgentRun| {
        let role = situation.wave().agent(&start.agent_id).map(|agent| agent.role);
        json!({ "attempt": start.attempt, "agentId": start.agent_id, "role": role, "executorId": start.executor })
    };
    let review = |attempt: &Attempt| {
        let gate = attempt.end.as_ref()?.gates.iter().find(|it| it.gate == Gate::ContQa)?;
        Some(json!({ "attempt": attempt.number, "statusCode": gate.status_code }))
    };
    json!({
        "launchEvents": runs.into_iter().map(start).collect::<Vec<_>>(),
        "contQaStatuses": situation.state.attempts.iter().filter_map(review).collect::<Vec<_>>(),
    })
}

pub(super) fn of_agent(situation: Situation<'_>, agent: &Agent, attempt: &Attempt) -> Value {
    let (run, report) = (situation.state.runs_of(&agent.id).last(), agent.report_path.as_ref());
    let executor = current_executor(situation, agent);
    json!({
        "agentId": agent.id,
        "title": agent.title,
        "slug": agent.slug,
        "role": agent.role,
        "launchedInAttempt": run.is_some_and(|run| run.start.attempt == attempt.number),
        "lastAttempt": run.map(|run| run.start.attempt),
        "promptHash": agent.fingerprint,
        "executorId": run.map(|run| &run.start.executor),
        "executor": RuntimeAssignment::of(situation, agent),
        "skills": executor.map(|it| SkillSet::new(situation.wave(), agent, it).summary()),
        "exitCode": run.and_then(|run| run.result()?.exit_code),
        "reportPath": report,
        "reportExisted": report.map(|path| situation.state.observation.present.contains(path)),
    })
}
