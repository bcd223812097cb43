//! Which records each agent is shown. The runtime turns these selections into text.

use wave_plan::Agent;

use super::{Assignment, Coordination, Dependency, Direction, Kind, Record, capability_of};

/// The open work that concerns one agent, each list in record order.
#[derive(Debug, Default)]
pub struct Inbox<'a> {
    /// Addressed to the agent, or to a capability that it has.
    pub targeted: Vec<&'a Record>,
    /// Written by the agent.
    pub own: Vec<&'a Record>,
    /// The clarifications among those two.
    pub clarifications: Vec<&'a Record>,
    /// Anything else about the agent's files or components.
    pub relevant: Vec<&'a Record>,
    /// The blocking assignments given to the agent.
    pub assignments: Vec<Assignment<'a>>,
    /// The tickets that concern the agent.
    pub dependencies: Vec<&'a Dependency>,
    /// The agent's questions that have been answered.
    pub answered: Vec<&'a Record>,
}

/// What every agent of the wave is shown.
#[derive(Debug)]
pub struct Summary<'a> {
    /// The open blockers.
    pub blockers: Vec<&'a Record>,
    /// The open clarifications.
    pub clarifications: Vec<&'a Record>,
    /// The blocking assignments.
    pub assignments: Vec<Assignment<'a>>,
    /// The last five decisions, open or not.
    pub decisions: Vec<&'a Record>,
    /// How many requests are open.
    pub open_requests: usize,
    /// How many escalations are open.
    pub open_escalations: usize,
    /// How many records of any kind are open.
    pub open_items: usize,
}

impl Coordination {
    /// The open work that concerns one agent.
    pub fn inbox(&self, agent: &Agent) -> Inbox<'_> {
        let mut inbox = Inbox::default();
        for record in self.records() {
            let (targeted, own) =
                (is_addressed(agent, &record.targets), record.agent_id == agent.id);
            if record.answer.is_some() && (targeted || own) {
                inbox.answered.push(record);
            }
            if !record.is_open() {
                continue;
            }
            inbox.targeted.extend(targeted.then_some(record));
            inbox.own.extend(own.then_some(record));
            match (record.kind == Kind::ClarificationRequest, targeted || own) {
                (true, true) => inbox.clarifications.push(record),
                (false, false) if is_about(agent, &record.artifact_refs) => {
                    inbox.relevant.push(record)
                }
                _ => {}
            }
            let assigned = record.assignments().filter(|it| it.assignee() == Some(&agent.id));
            inbox.assignments.extend(assigned.filter(|assignment| assignment.blocks()));
        }
        inbox.dependencies.extend(self.open_dependencies().filter(|ticket| {
            let is_party = match ticket.direction {
                Direction::Inbound => {
                    ticket.assigned_agent_id.as_ref() == Some(&agent.id)
                        || is_addressed(agent, &ticket.targets)
                }
                Direction::Outbound => ticket.agent_id == agent.id,
            };
            is_party || is_about(agent, &ticket.artifact_refs)
        }));
        inbox
    }

    /// What every agent of the wave is shown.
    pub fn summary(&self) -> Summary<'_> {
        let open = |kind| self.open().filter(move |record| record.kind == kind);
        let decisions = self.records().filter(|record| record.kind == Kind::Decision);
        let mut decisions: Vec<_> = decisions.rev().take(5).collect();
        decisions.reverse();
        Summary {
            blockers: open(Kind::Blocker).collect(),
            clarifications: open(Kind::ClarificationRequest).collect(),
            assignments: self.blocking_assignments().collect(),
            decisions,
            open_requests: open(Kind::Request).count(),
            open_escalations: open(Kind::HumanEscalation).count(),
            open_items: self.open().count(),
        }
    }
}

/// Whether one of the targets is the agent, or a capability that it has.
pub(crate) fn is_addressed(agent: &Agent, targets: &[String]) -> bool {
    targets.iter().any(|target| match capability_of(target) {
        Some(capability) => agent.capabilities.contains(&capability),
        None => target.strip_prefix("agent:").unwrap_or(target) == agent.id,
    })
}

/// Whether one of the references is a component of the agent, or lies in a path that it owns.
pub(crate) fn is_about(agent: &Agent, references: &[String]) -> bool {
    references.iter().map(|reference| reference.trim_end_matches('/')).any(|reference| {
        let lies_in = |owned: &String| {
            let rest = reference.strip_prefix(owned.trim_end_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        agent.components.iter().any(|component| component == reference)
            || agent.owned_paths.iter().any(lies_in)
    })
}
