//! Reporting a disagreement between agents, and seeing it to its end.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wave_engine::{
    ConflictKind, ConflictSeverity, ConflictStatus, Contradiction, Event, Gate, Party, Resolution,
    ResolutionKind,
};
use wave_plan::Role;

use super::Operation;
use crate::desk::{Caller, Desk, Mode};
use crate::now;

/// Reports a contradiction.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the flags of `wave control contradiction open`")]
pub struct OpenContradiction {
    pub summary: String,
    pub parties: Vec<Party>,
    pub kind: ConflictKind,
    pub severity: ConflictSeverity,
    pub agent: Option<String>,
}

impl Operation for OpenContradiction {
    const NAME: &'static str = "control contradiction open";
    const MODE: Mode = Mode::Write;
    type Reply = Contradiction;

    fn perform(self, desk: &mut Desk) -> Result<Contradiction> {
        ensure!(!self.summary.trim().is_empty(), "--summary must not be empty");
        self.parties.iter().try_for_each(|party| desk.agent(&party.agent_id).map(drop))?;
        let contradiction = Contradiction {
            contradiction_id: format!("contradiction-{:08x}", fastrand::u32(..)),
            wave_number: desk.scope.wave,
            lane: desk.plan.lane.name.clone(),
            kind: self.kind,
            severity: self.severity,
            summary: self.summary.trim().into(),
            reported_by: desk.author(Self::NAME, self.agent.as_deref())?,
            reported_at: now(),
            updated_at: now(),
            parties: self.parties,
            impacted_gates: vec![Gate::Integration.to_string()],
            ..Contradiction::default()
        };
        crate::desk::check_size(&contradiction)?;
        desk.record(&[Event::ContradictionChanged(Box::new(contradiction.clone()))])?;
        Ok(contradiction)
    }
}

/// Moves a contradiction on.
#[derive(Debug, Serialize, Deserialize)]
pub struct MoveContradiction {
    /// Which.
    pub id: String,
    /// To where.
    pub status: ConflictStatus,
    /// How it ended, if it is being resolved.
    pub resolution: ResolutionKind,
    /// In prose.
    pub detail: String,
}

impl Operation for MoveContradiction {
    const NAME: &'static str = "control contradiction";
    const MODE: Mode = Mode::Write;
    type Reply = Contradiction;

    fn perform(self, desk: &mut Desk) -> Result<Contradiction> {
        let by = desk.author(Self::NAME, None)?;
        desk.decide(|desk, state| {
            let earlier = state.contradictions.get(self.id.trim());
            let earlier =
                earlier.with_context(|| format!("there is no contradiction {:?}", self.id))?;
            self.authorise(desk, earlier)?;
            ensure!(
                earlier.is_open() && earlier.status < self.status,
                "{} is {} already",
                self.id,
                earlier.status
            );
            let mut moved =
                Contradiction { status: self.status, updated_at: now(), ..earlier.clone() };
            if !moved.is_open() {
                let kind = if self.status == ConflictStatus::Waived {
                    ResolutionKind::Waived
                } else {
                    self.resolution
                };
                moved.resolution =
                    Some(Resolution { kind, detail: self.detail.clone(), ..Resolution::default() });
                (moved.resolved_by, moved.resolved_at) = (Some(by.clone()), Some(now()));
            }
            Ok((vec![Event::ContradictionChanged(Box::new(moved.clone()))], moved))
        })
    }
}

impl MoveContradiction {
    /// Only the operator waives. Its reporter, its parties and the integration steward may do the rest.
    fn authorise(&self, desk: &mut Desk, contradiction: &Contradiction) -> Result<()> {
        let Caller::Agent { id, .. } = &desk.caller else { return Ok(()) };
        let is_concerned = contradiction.reported_by == *id
            || contradiction.parties.iter().any(|party| party.agent_id == *id)
            || desk.plan.wave.agent(id).is_some_and(|agent| agent.role == Role::Integration);
        let waives =
            self.status == ConflictStatus::Waived || self.resolution == ResolutionKind::Waived;
        let reason = match (waives, is_concerned) {
            (false, true) => return Ok(()),
            (true, _) => "only the operator may waive it".into(),
            (false, false) => format!("{id} neither reported it nor is a party to it"),
        };
        Err(desk.refuse(&format!("changing {}", self.id), reason))
    }
}

/// Lists the wave's contradictions, oldest first.
#[derive(Debug, Serialize, Deserialize)]
pub struct Contradictions;

impl Operation for Contradictions {
    const NAME: &'static str = "control contradiction list";
    const MODE: Mode = Mode::Read;
    type Reply = Vec<Contradiction>;

    fn perform(self, desk: &mut Desk) -> Result<Vec<Contradiction>> {
        Ok(desk.store.state(&desk.scope)?.contradictions.into_values().collect())
    }
}
