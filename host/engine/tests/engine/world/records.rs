//! Posting and resolving records. The plugins' part is played by fixed answers.

use wave_engine::{
    ConflictStatus, Contradiction, Dependency, Event, Kind, Record, Route, Ruling, Severity, Status,
};

use super::World;

impl World {
    /// Posts a blocking record and returns its id. A request is routed to `target`, and to nobody
    /// if the wave has no such agent.
    pub(crate) fn post(
        &mut self,
        author: &str,
        kind: Kind,
        severity: Severity,
        target: Option<&str>,
    ) -> String {
        let id = format!("{kind}-{}", self.log.len());
        self.write(Record {
            agent_id: author.into(),
            source: "agent".into(),
            targets: target.iter().map(|id| format!("agent:{id}")).collect(),
            blocker_severity: severity,
            ..Record::new(&id, kind, &self.plan.lane.name, self.plan.wave.number, self.now)
        });
        id
    }

    /// Posts a clarification, whose words decide where triage sends it.
    pub(crate) fn ask(&mut self, author: &str, words: &str) -> String {
        let id = self.post(author, Kind::ClarificationRequest, Severity::Soft, None);
        let question = self.coordination.get(&id).cloned();
        question.into_iter().for_each(|it| self.write(Record { summary: words.into(), ..it }));
        id
    }

    /// Reports a blocking contradiction that has no parties.
    pub(crate) fn contradict(&mut self) {
        let contradiction_id = format!("contradiction-{}", self.log.len());
        self.append(Event::ContradictionChanged(Box::new(Contradiction {
            contradiction_id,
            ..Contradiction::default()
        })));
    }

    /// Makes the wave wait for another lane.
    pub(crate) fn await_ticket(&mut self) {
        let ticket = Record {
            requester_project: self.plan.lane.project.clone(),
            requester_lane: self.plan.lane.name.clone(),
            owner_lane: "other".into(),
            required: true,
            ..Record::new("ticket", Kind::Request, "other", 0, self.now)
        };
        self.append(Event::DependenciesSeen(Dependency::seen_from(&self.plan, &ticket).collect()));
    }

    /// Waives every contradiction, and has the other lanes deliver.
    pub(crate) fn settle_disputes(&mut self) {
        for open in self.state.contradictions.clone().into_values().filter(Contradiction::is_open) {
            self.append(Event::ContradictionChanged(Box::new(Contradiction {
                status: ConflictStatus::Waived,
                ..open
            })));
        }
        self.append(Event::DependenciesSeen(Vec::new()));
    }

    /// Resolves each blocking record that `is_meant`.
    pub(crate) fn resolve(&mut self, mut is_meant: impl FnMut(&Record) -> bool) {
        let meant = self.coordination.open().filter(|record| record.blocking && is_meant(record));
        let resolved: Vec<_> = meant.map(|it| it.moved_to(Status::Resolved, self.now)).collect();
        resolved.into_iter().for_each(|record| self.write(record));
    }

    pub(super) fn write(&mut self, mut record: Record) {
        record.ruling.get_or_insert_with(Ruling::default);
        let route = |target: &str| Route {
            target: format!("agent:{target}"),
            assignee: self.plan.wave.agent(target).map(|agent| agent.id.clone()),
            reason: "explicit-agent".into(),
            detail: String::new(),
            closed_by: None,
        };
        if record.is_routed() && record.routes.is_empty() {
            record.routes = record.target_agents().map(route).collect();
        }
        self.append(Event::RecordWritten(Box::new(record)));
    }
}
