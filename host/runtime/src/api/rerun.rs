//! The operator's requests that finished work be done again. No agent is offered these.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wave_engine::status::ActiveRerun;
use wave_engine::{Event, RerunRequest};

use super::{Operation, Status};
use crate::desk::{Desk, Mode};
use crate::now;

/// Requests a rerun, in place of any earlier request. Its id and time are filled in.
#[derive(Debug, Serialize, Deserialize)]
pub struct RequestRerun(pub RerunRequest);

/// Who will run again.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct RerunStanding {
    pub lane: String,
    pub wave: u32,
    pub rerun_request: Option<ActiveRerun>,
    pub effective_selected_agent_ids: Vec<String>,
    pub relaunch_plan: Option<Value>,
}

impl Operation for RequestRerun {
    const NAME: &'static str = "control rerun request";
    const MODE: Mode = Mode::Write;
    type Reply = RerunStanding;

    fn perform(self, desk: &mut Desk) -> Result<RerunStanding> {
        let RerunRequest { request_id, created_at, .. } =
            RerunRequest::new(desk.scope.wave, "", now());
        let request = RerunRequest { request_id, created_at, apply_once: true, ..self.0 };
        let named = [
            &request.selected_agent_ids,
            &request.clear_reusable_agent_ids,
            &request.preserve_reusable_agent_ids,
        ];
        named.into_iter().flatten().try_for_each(|id| desk.agent(id).map(drop))?;
        let agents = &desk.plan.wave.agents;
        for id in &request.invalidate_component_ids {
            ensure!(
                agents.iter().any(|agent| agent.components.contains(id)),
                "no agent of this wave has the component {id:?}"
            );
        }
        let state = desk.store.state(&desk.scope)?;
        for id in &request.reuse_proof_bundle_ids {
            ensure!(state.bundles.contains_key(id), "there is no proof bundle {id:?}");
        }
        ensure!(
            agents.iter().any(|agent| request.selects(agent)),
            "the request selects nobody; give --agent, --resume-cursor, --clear-reuse or --invalidate-component"
        );
        desk.record(&[Event::RerunRequested(Box::new(request))])?;
        GetRerun.perform(desk)
    }
}

/// Says who will run again.
#[derive(Debug, Serialize, Deserialize)]
pub struct GetRerun;

impl Operation for GetRerun {
    const NAME: &'static str = "control rerun get";
    const MODE: Mode = Mode::Read;
    type Reply = RerunStanding;

    fn perform(self, desk: &mut Desk) -> Result<RerunStanding> {
        let (status, _) = Status::default().read(desk)?;
        let selected = status.logical_agents.iter().filter(|agent| agent.selected_for_rerun);
        Ok(RerunStanding {
            lane: status.lane.clone(),
            wave: status.wave,
            effective_selected_agent_ids: selected.map(|agent| agent.agent_id.clone()).collect(),
            rerun_request: status.rerun_request.clone(),
            relaunch_plan: status.relaunch_plan.clone(),
        })
    }
}

/// Withdraws the active request, if there is one, and answers with the wave's number.
#[derive(Debug, Serialize, Deserialize)]
pub struct ClearRerun;

impl Operation for ClearRerun {
    const NAME: &'static str = "control rerun clear";
    const MODE: Mode = Mode::Write;
    type Reply = u32;

    fn perform(self, desk: &mut Desk) -> Result<u32> {
        if let Some(RerunRequest { request_id, .. }) = desk.store.state(&desk.scope)?.rerun {
            desk.record(&[Event::RerunCleared { request_id }])?;
        }
        Ok(desk.scope.wave)
    }
}
