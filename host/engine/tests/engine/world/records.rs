//! Posting and resolving records. The plugins' part is played by fixed answers.

use wave_engine::{Event, Kind, Record, Route, Ruling, Severity, Status};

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
        let route = |target: &str| Route {
            target: format!("agent:{target}"),
            assignee: self.plan.wave.agent(target).map(|agent| agent.id.clone()),
            reason: "explicit-agent".into(),
            detail: String::new(),
            closed_by: None,
        };
        self.write(Record {
            agent_id: author.into(),
            source: "agent".into(),
            targets: target.iter().map(|id| format!("agent:{id}")).collect(),
            routes: target.into_iter().filter(|_| kind == Kind::Request).map(route).collect(),
            blocker_severity: severity,
            ..Record::new(&id, kind, &self.plan.lane.name, self.plan.wave.number, self.now)
        });
        id
    }

    /// Resolves each blocking record that `is_meant`.
    pub(crate) fn resolve(&mut self, mut is_meant: impl FnMut(&Record) -> bool) {
        let meant = self.coordination.open().filter(|record| record.blocking && is_meant(record));
        let resolved: Vec<_> = meant.map(|it| it.moved_to(Status::Resolved, self.now)).collect();
        resolved.into_iter().for_each(|record| self.write(record));
    }

    pub(super) fn write(&mut self, mut record: Record) {
        record.ruling.get_or_insert_with(Ruling::default);
        self.append(Event::RecordWritten(Box::new(record)));
    }
}
