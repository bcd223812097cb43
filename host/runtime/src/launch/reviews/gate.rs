//! The persona gate: convening a panel, counting its votes, and asking the operator about a block.

use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::Result;
use serde_json::json;
use wave_engine::{Record, Status};
use wave_supervisor::Doorbell;

use super::bench::Bench;
use super::{Court, Reviews, roster};
use crate::desk::Desk;
use crate::files;
use crate::launch::{Interrupt, LaunchEnd, Progress, Reporter};
use crate::review::history::{History, Sitting, Stage};
use crate::review::inquiry::{Inquiry, Standing};
use crate::review::panel::{self, Choice, Panel, Persona};

impl Reviews<'_> {
    /// Does whatever the gate is owed before the wave `next`, or before the run closes.
    pub(in crate::launch) async fn pass_gate(
        &self,
        next: Option<u32>,
        mut court: Court<'_>,
    ) -> Result<ControlFlow<LaunchEnd>> {
        let mut history = self.history()?;
        if let Some((desk, closed_in)) = self.due(&history)? {
            self.convene(desk, closed_in, court.reporter)?;
            history = self.history()?;
        }
        let Some(sitting) = history.sitting.filter(|it| !it.is_settled()) else {
            return Ok(Continue(()));
        };
        // The wave is to run again, and the gate comes after it.
        if sitting.is_aborted() && next.is_some_and(|next| next <= sitting.wave) {
            return self.retire(panel::QUESTIONS, Status::Cancelled, Record::is_open).map(Continue);
        }
        let panel = match sitting.panel.clone() {
            Some(panel) => panel,
            None => match self.vote(&sitting, &mut court).await? {
                Continue(panel) => panel,
                Break(end) => return Ok(Break(end)),
            },
        };
        if panel.stops(sitting.gate.mode) {
            self.ask(&sitting, &panel, court).await
        } else {
            Ok(Continue(()))
        }
    }

    /// The closed wave that is owed a panel, with the run that closed it.
    pub(super) fn due(&self, history: &History) -> Result<Option<(Desk, String)>> {
        // A wave that Wave JS closed has no run.
        for (wave, run) in history.unreviewed().filter(|(_, run)| !run.is_empty()) {
            let desk = self.desk(wave)?;
            if panel::follows(&desk.plan) {
                let tree = desk.store.state(&desk.scope)?.observation.tree;
                if history.sitting.as_ref().is_none_or(|it| it.gives_way_to(wave, tree.as_ref())) {
                    return Ok(Some((desk, run.into())));
                }
            }
        }
        Ok(None)
    }

    fn convene(
        &self,
        mut desk: Desk,
        closed_in: String,
        reporter: &mut dyn Reporter,
    ) -> Result<()> {
        let roster = self.roster.clone().map_or_else(|| roster(self.order, &desk.plan), Ok)?;
        // An earlier panel's dissent is passed on no further.
        self.retire(panel::QUESTIONS, Status::Superseded, |_| true)?;
        let names: Vec<_> = roster.iter().map(|it| it.name.as_str()).collect();
        let summary = format!("Persona-gate: asking {}", names.join(", "));
        let tree = desk.store.state(&desk.scope)?.observation.tree;
        let gate = desk.plan.lane.persona_gate_wave.clone();
        self.note(&mut desk, reporter, Stage::Convened { closed_in, tree, gate, roster }, summary)
    }

    async fn vote(
        &self,
        sitting: &Sitting,
        court: &mut Court<'_>,
    ) -> Result<ControlFlow<LaunchEnd, Panel>> {
        let bench = Bench::new(self.order, self.desk(sitting.wave)?, court.host, sitting)?;
        let panel = match bench.sit(sitting, court.interrupts).await? {
            Continue(ballots) => Panel::tally(ballots, sitting.gate.threshold),
            Break(interrupt) => return Ok(Break(interrupted(interrupt, sitting))),
        };
        let mut desk = self.desk(sitting.wave)?;
        let file = write_panel(&desk, sitting, &panel)?;
        let summary = format!("{}. See {file}", panel.summary());
        self.note(
            &mut desk,
            court.reporter,
            Stage::Decided { file, panel: panel.clone() },
            summary,
        )?;
        if !panel.stops(sitting.gate.mode) {
            panel.dissent().iter().for_each(|line| tracing::warn!("{line}"));
        }
        Ok(Continue(panel))
    }

    async fn ask(
        &self,
        sitting: &Sitting,
        panel: &Panel,
        court: Court<'_>,
    ) -> Result<ControlFlow<LaunchEnd>> {
        let (mut desk, wave) = (self.desk(sitting.wave)?, sitting.wave);
        let inquiry = Inquiry {
            stem: format!("{}{}", panel::QUESTIONS, sitting.seq),
            question: format!("The persona panel blocked wave {wave}."),
            context: panel.dissent().join("\n"),
        };
        let spent = sitting.choice.as_ref().map(|(_, question)| question.as_str());
        let (mut doorbell, mut shown) = (Doorbell::open(&desk.repo.doorbell())?, String::new());
        let (question, choice, operator) = loop {
            match inquiry.pursue::<Choice>(&mut desk, spent)? {
                Standing::Answered { id, choice, operator } => break (id, choice, operator),
                Standing::Pending(question) if question.id != shown => {
                    let address = &self.order.request.address;
                    court.reporter.report(Progress::Asking { address, question: &question });
                    shown = question.id;
                }
                Standing::Pending(_) => tokio::select! {
                    interrupt = court.interrupts.next() => return Ok(Break(interrupted(interrupt, sitting))),
                    rung = doorbell.wait() => rung?,
                },
            }
        };
        let summary = format!("Persona-gate: {operator} chose to {choice}");
        self.note(
            &mut desk,
            court.reporter,
            Stage::Chosen { choice, operator, question },
            summary,
        )?;
        let why = format!(
            "the run was aborted after the panel blocked wave {wave}. The next launch asks again, \
             unless it closes that wave with other files, which gets it a new panel"
        );
        Ok(if choice == Choice::Abort {
            Break(LaunchEnd::Unreviewed(None, why))
        } else {
            Continue(())
        })
    }
}

fn interrupted(interrupt: Interrupt, sitting: &Sitting) -> LaunchEnd {
    let why =
        format!("the persona gate of wave {} is not passed; launch again to go on", sitting.wave);
    LaunchEnd::Unreviewed(Some(interrupt), why)
}

/// Returns the file's path, which is the same if a crash has it written twice.
fn write_panel(desk: &Desk, sitting: &Sitting, panel: &Panel) -> Result<String> {
    let Sitting { at, run_id, wave, gate, .. } = sitting;
    let time = at.to_string().replace([':', '.'], "-");
    let file = format!("{}/persona-panel/{time}-{run_id}.json", desk.plan.lane.paths.state_dir);
    let seat = |it: &Persona| json!({ "name": it.name, "version": it.version, "tier": it.tier, "role": it.role });
    let roster: Vec<_> = sitting.roster.iter().map(seat).collect();
    let mut page = json!({
        "runId": run_id, "wave": wave, "convenedAt": at, "mode": gate.mode,
        "model": gate.dispatch_model, "roster": roster,
    });
    for (key, value) in json!(panel).as_object().into_iter().flatten() {
        page[key] = value.clone();
    }
    files::replace_json(&desk.repo.path(&file), &page).map(|()| file)
}
