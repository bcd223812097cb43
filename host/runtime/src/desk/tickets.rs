//! Tickets between lanes. They belong to no wave, so the log keeps them all in one place.

use anyhow::Result;
use wave_engine::{Coordination, Dependency, Direction, Event, Record, Tally};
use wave_store::{Appended, Guard, Scope, Selection};

use super::{Desk, Judge};
use crate::exports;

impl Desk {
    pub(crate) fn ticket_scope(&self) -> Scope {
        Scope::tickets(self.is_dry_run())
    }

    /// Every ticket of the workspace, least recently changed first.
    pub(crate) fn tickets(&self) -> Result<Vec<Record>> {
        let mut tickets = self.store.records(&self.ticket_scope(), Selection::All)?;
        tickets.sort_by(|a, b| (a.updated_at, &a.id).cmp(&(b.updated_at, &b.id)));
        Ok(tickets)
    }

    /// The tickets that this wave owes or waits for.
    pub(crate) fn dependencies(&self) -> Result<Vec<Dependency>> {
        Ok(self
            .tickets()?
            .iter()
            .flat_map(|ticket| Dependency::seen_from(&self.plan, ticket))
            .collect())
    }

    /// Writes a ticket that was decided on at event `seen`, unless it has changed since.
    pub(crate) fn write_ticket(&mut self, seen: u64, ticket: &Record) -> Result<bool> {
        let (scope, actor) = (self.ticket_scope(), self.caller.actor());
        let events = [Event::RecordWritten(Box::new(ticket.clone()))];
        let appended = self.repo.append(
            &mut self.store,
            &scope,
            &actor,
            &events,
            Guard::RecordsUnchangedSince(seen),
        )?;
        if let Err(error) = exports::ticket_log(self, &ticket.owner_lane) {
            tracing::warn!("the ticket is safe in the event log, but {error:#}");
        }
        Ok(appended == Appended::Yes)
    }

    /// Asks this wave's router who takes each ticket that it owes and that has never been routed.
    pub(crate) fn route_tickets(&mut self) -> Result<()> {
        let seen = self.store.head()?;
        for mut ticket in self.tickets()? {
            let is_owed = Dependency::seen_from(&self.plan, &ticket)
                .any(|it| it.direction == Direction::Inbound);
            if is_owed && ticket.is_open() && ticket.routes.len() < ticket.targets.len() {
                let mut judge = Judge::new(&self.repo, &self.plan);
                judge.route(&mut ticket, &|tally: &Tally| {
                    Ok(self.store.tally(&self.scope, tally)?)
                })?;
                let decisions = judge.into_events();
                self.record(&decisions)?;
                self.write_ticket(seen, &ticket)?;
            }
        }
        Ok(())
    }

    /// Logs the wave's tickets if they differ from those that the launcher knows. Its gates then
    /// rest on the wave's own events, and can be replayed from them.
    pub(crate) fn note_dependencies(&mut self, known: &Coordination) -> Result<()> {
        if self.dependencies()? != known.dependencies {
            self.route_tickets()?;
            self.record(&[Event::DependenciesSeen(self.dependencies()?)])?;
        }
        Ok(())
    }
}
