//! What each event of a wave's progress means in Wave JS's entities and actions.

use anyhow::Result;
use serde_json::{Value, json};
use wave_engine::{
    AgentRun, AgentStart, AttemptEnd, BundleState, Coordination, Ending, Event, Failure, Outcome,
    OutcomeKind, ProofBundle, Situation, Time, WaveState, gates,
};
use wave_store::Entry;
use wave_supervisor::TmuxNames;

use crate::desk::Desk;
use crate::runs::TRACE_QUALITY;

/// One change to one entity.
pub(crate) struct Change {
    pub(crate) entity: &'static str,
    pub(crate) id: String,
    pub(crate) action: String,
    pub(crate) data: Value,
}

fn change(entity: &'static str, id: &str, action: &str, data: Value) -> Change {
    Change { entity, id: id.into(), action: action.into(), data }
}

/// One event, in the attempt with this number. `state` is from that event or a later one.
pub(crate) struct Step<'a> {
    pub(crate) desk: &'a Desk,
    pub(crate) state: &'a WaveState,
    pub(crate) entry: &'a Entry,
    pub(crate) attempt: usize,
}

impl Step<'_> {
    pub(crate) fn changes(&self) -> Result<Vec<Change>> {
        let at = self.entry.moment.at;
        Ok(match self.entry.event()? {
            Event::LaunchStarted(_) => {
                let agents: Vec<_> = self.desk.plan.wave.agents.iter().map(|it| &it.id).collect();
                vec![self.wave_run("started", json!({ "agentIds": agents, "runVariant": "live" }))]
            }
            Event::LaunchEnded(outcome) => vec![self.launch_end(&outcome)?],
            Event::AttemptStarted { .. } => {
                let data = json!({ "detail": null, "createdAt": at });
                self.rerun_end("applied")?
                    .into_iter()
                    .chain([self.attempt("running", data)])
                    .collect()
            }
            Event::AttemptEnded(end) => {
                let action = if end.failures.is_empty() { "completed" } else { "failed" };
                let detail = end.failures.first().map(|failure| &failure.detail);
                vec![self.gate(&end), self.attempt(action, json!({ "detail": detail }))]
            }
            Event::AgentStarted(start) => vec![self.agent_start(&start)],
            Event::AgentFinished { job, agent_id, .. } => {
                let runs = self.state.runs_of(&agent_id).iter().filter(|run| run.start.job == job);
                runs.filter_map(|run| self.agent_end(run)).collect()
            }
            Event::RerunRequested(request) => {
                let replaced = self.rerun_end("cleared")?.filter(|it| it.id != request.request_id);
                let mut data = json!(request);
                data["state"] = "active".into();
                let requested = change("rerun_request", &request.request_id, "requested", data);
                replaced.into_iter().chain([requested]).collect()
            }
            Event::RerunCleared { request_id } => {
                vec![change("rerun_request", &request_id, "cleared", json!({ "state": "cleared" }))]
            }
            Event::ProofChanged(bundle) => vec![proof_bundle(&bundle, at)],
            Event::ContradictionChanged(it) => {
                vec![change(
                    "contradiction",
                    &it.contradiction_id,
                    &it.status.to_string(),
                    json!(it),
                )]
            }
            _ => Vec::new(),
        })
    }

    fn wave_id(&self) -> String {
        format!("wave-{}", self.desk.scope.wave)
    }

    fn attempt_id(&self) -> String {
        format!("{}-attempt-{}", self.wave_id(), self.attempt)
    }

    fn trace(&self) -> String {
        self.desk.layout().trace(self.attempt as u32)
    }

    /// Folding again is costly, so only the few events of each attempt that need it ask.
    fn state_before(&self) -> Result<WaveState> {
        let mut state = WaveState::default();
        let progress = self.desk.store.progress(&self.desk.scope)?;
        for entry in progress.iter().take_while(|it| it.moment < self.entry.moment) {
            state.apply(entry.moment, entry.event()?);
        }
        Ok(state)
    }

    fn wave_run(&self, action: &str, mut data: Value) -> Change {
        data["waveId"] = self.wave_id().into();
        data["waveNumber"] = self.desk.scope.wave.into();
        data["updatedAt"] = json!(self.entry.moment.at);
        change("wave_run", &self.wave_id(), action, data)
    }

    fn launch_end(&self, outcome: &Outcome) -> Result<Change> {
        let before = self.state_before()?;
        let mut data = json!({
            "attempts": outcome.attempts, "traceDir": self.trace(),
            "gateSnapshot": self.gates(), "failures": outcome.failures,
        });
        if let Some(recovery) = before.rerun.filter(|_| outcome.kind == OutcomeKind::Blocked) {
            data["recoverable"] = true.into();
            data["rerunRequestId"] = recovery.request_id.into();
        }
        Ok(self.wave_run(&outcome.kind.to_string(), data))
    }

    fn attempt(&self, action: &str, mut data: Value) -> Change {
        let attempt = self.state.attempts[..self.attempt].last();
        let selected = attempt.into_iter().flat_map(|attempt| &attempt.selected);
        data["selectedAgentIds"] = selected.map(|selected| selected.agent_id.as_str()).collect();
        data["attemptId"] = self.attempt_id().into();
        data["attemptNumber"] = self.attempt.into();
        data["state"] = action.into();
        data["updatedAt"] = json!(self.entry.moment.at);
        change("attempt", &self.attempt_id(), action, data)
    }

    fn gates(&self) -> Option<Value> {
        super::gate_snapshot(&self.desk.plan, self.state.attempts[..self.attempt].last()?)
    }

    fn gate(&self, end: &AttemptEnd) -> Change {
        let quality = std::fs::read(self.desk.repo.path(self.trace()).join(TRACE_QUALITY));
        let quality = quality.ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let data = json!({
            "attemptNumber": self.attempt,
            "traceDir": self.trace(),
            "gateSnapshot": self.gates(),
            "qualitySummary": {
                "contradictionCount": quality.as_ref().and_then(|it| it.get("contradictionCount")),
                "finalRecommendation": if end.failures.is_empty() { "pass" } else { "blocked" },
            },
        });
        change("gate", &format!("{}-gate", self.attempt_id()), "evaluated", data)
    }

    /// The end of the request that was active until this event.
    fn rerun_end(&self, state: &str) -> Result<Option<Change>> {
        let active = self.state_before()?.rerun;
        Ok(active.map(|it| {
            change("rerun_request", &it.request_id, "cleared", json!({ "state": state }))
        }))
    }

    fn agent_run(&self, start: &AgentStart, action: &str, mut data: Value) -> Change {
        let (agent, layout) = (self.desk.plan.wave.agent(&start.agent_id), self.desk.layout());
        data["agentId"] = json!(start.agent_id);
        data["attemptNumber"] = json!(start.attempt);
        data["executorId"] = json!(start.executor);
        data["logPath"] = json!(agent.map(|agent| layout.log(agent)));
        data["promptPath"] = json!(agent.map(|agent| layout.prompt(agent)));
        change(
            "agent_run",
            &format!("{}-agent-{}", self.attempt_id(), start.agent_id),
            action,
            data,
        )
    }

    fn agent_start(&self, start: &AgentStart) -> Change {
        let Desk { repo, plan, scope, .. } = self.desk;
        let names = TmuxNames::new(&plan.lane.project, &plan.lane.name, repo.root());
        let agent = plan.wave.agent(&start.agent_id);
        let session =
            agent.map(|agent| names.session(&format!("wave{}_{}", scope.wave, agent.slug)));
        let data = json!({ "sessionName": session, "startedAt": self.entry.moment.at });
        self.agent_run(start, "started", data)
    }

    fn agent_end(&self, run: &AgentRun) -> Option<Change> {
        let result = run.result()?;
        let action = match result.report.ending {
            Ending::Done if result.exit_code == Some(0) => "completed",
            Ending::TimedOut | Ending::Idle => "timed_out",
            _ => "failed",
        };
        let failure = self.failure_of(run);
        let data = json!({
            "exitCode": result.exit_code,
            "completedAt": self.entry.moment.at,
            "promptHash": run.start.fingerprint,
            "statusCode": failure.as_ref().map(|it| &it.status_code),
            "detail": failure.as_ref().map(|it| &it.detail),
        });
        Some(self.agent_run(&run.start, action, data))
    }

    /// The process gate judges an agent's latest run, so it is shown no other.
    fn failure_of(&self, run: &AgentRun) -> Option<Failure> {
        let (plan, mut state) = (&self.desk.plan, WaveState::default());
        state.runs.insert(run.start.agent_id.clone(), vec![run.clone()]);
        let situation = Situation { plan, state: &state, coordination: &Coordination::default() };
        let failure =
            gates::process(situation, plan.wave.agent(&run.start.agent_id)?, run.start.pass);
        failure.filter(|failure| failure.job.is_some())
    }
}

fn proof_bundle(bundle: &ProofBundle, at: Time) -> Change {
    let action = match bundle.state {
        BundleState::Active => "registered",
        BundleState::Superseded => "superseded",
        BundleState::Revoked => "revoked",
    };
    let mut data = json!(bundle);
    data["proofBundleId"] = json!(bundle.id);
    data["updatedAt"] = json!(at);
    change("proof_bundle", &bundle.id, action, data)
}
