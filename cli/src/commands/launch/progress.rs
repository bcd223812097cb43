//! Shows a launch as it happens: a line for each event.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use wave_engine::{RunPlan, Situation};
use wave_plan::Context7Source;
use wave_runtime::{Preview, Progress, Repo, Reporter};

use super::narration::{News, narrate};
use crate::terminal::{FAINT, STRONG, harmless, show_diagnostics, stdout};

pub(super) struct Console {
    root: PathBuf,
    began: Instant,
    /// The width of the column of names.
    width: usize,
}

impl Reporter for Console {
    fn report(&mut self, progress: Progress<'_>) {
        // A closed terminal must not end a launch that is being paid for.
        let _ = self.show(&mut stdout(), progress);
    }
}

impl Console {
    pub(super) fn new(repo: &Repo) -> Self {
        Self { root: repo.root().into(), began: Instant::now(), width: 0 }
    }

    fn show(&mut self, out: &mut impl Write, progress: Progress<'_>) -> io::Result<()> {
        match progress {
            Progress::Planned { warnings } => show_diagnostics(warnings),
            Progress::Previewed { plan, previews } => self.preview(out, plan, previews)?,
            Progress::WaveBegan { plan, resumed, attach } => {
                self.heading(out, plan)?;
                if resumed {
                    writeln!(
                        out,
                        "Resuming: finished work is kept, and running agents are adopted."
                    )?;
                }
                if let Some(command) =
                    attach.and_then(|argv| shlex::try_join(argv.iter().map(String::as_str)).ok())
                {
                    writeln!(out, "{FAINT}Watch an agent: {command}{FAINT:#}")?;
                }
            }
            Progress::Event { situation, event } => self.tell(out, situation, event)?,
            Progress::Stopping => {
                writeln!(out, "\nStopping the agents. Press Ctrl-C again to kill them at once.")?
            }
            Progress::WaveClosed { state_file, completed } => {
                writeln!(
                    out,
                    "[state] completed waves ({}): {}",
                    self.relative(state_file).display(),
                    list(completed)
                )?;
            }
        }
        Ok(())
    }

    fn heading(&mut self, out: &mut impl Write, plan: &RunPlan) -> io::Result<()> {
        let ids: Vec<_> = plan.wave.agents.iter().map(|agent| harmless(&agent.id)).collect();
        self.width =
            ids.iter().map(|id| id.chars().count()).chain(["check".len()]).max().unwrap_or(0);
        writeln!(
            out,
            "{STRONG}=== Wave {} ({}) ==={STRONG:#}",
            plan.wave.number,
            harmless(&plan.wave.file)
        )?;
        writeln!(out, "Agents: {}", ids.join(", "))
    }

    fn tell(
        &self,
        out: &mut impl Write,
        situation: Situation<'_>,
        event: &wave_engine::Event,
    ) -> io::Result<()> {
        let (seconds, width) = (self.began.elapsed().as_secs(), self.width);
        for News { subject, text, style } in narrate(situation, event) {
            let clock = format!("{:02}:{:02}", seconds / 60, seconds % 60);
            writeln!(
                out,
                "{FAINT}{clock}{FAINT:#} {:width$} {style}{}{style:#}",
                harmless(&subject),
                harmless(&text)
            )?;
        }
        Ok(())
    }

    fn preview(
        &mut self,
        out: &mut impl Write,
        plan: &RunPlan,
        previews: &[Preview],
    ) -> io::Result<()> {
        self.heading(out, plan)?;
        for (agent, preview) in plan.wave.agents.iter().zip(previews) {
            writeln!(
                out,
                "\n{STRONG}{}{STRONG:#} {}",
                harmless(&agent.id),
                harmless(&agent.title)
            )?;
            let is_derived = agent.context7.query_source == Context7Source::Derived;
            let derived =
                is_derived.then(|| format!("{} (taken from the prompt)", agent.context7.query));
            let facts = [
                ("role", format!("{} ({})", agent.role, agent.role_cause)),
                ("owns", agent.owned_paths.join(", ")),
                ("command", preview.command_line.clone()),
                ("prompt", preview.prompt_path.clone()),
            ];
            let checks = agent.checks.iter().map(|check| ("check", check.command.clone()));
            let notes = preview.notes.iter().map(|note| ("note", note.clone()));
            for (label, value) in facts
                .into_iter()
                .chain(checks)
                .chain(notes)
                .chain(derived.map(|it| ("context7", it)))
            {
                writeln!(out, "  {FAINT}{label:8}{FAINT:#} {}", harmless(&value))?;
            }
        }
        for check in &plan.wave.checks {
            writeln!(out, "\nWave check: {}", harmless(&check.command))?;
        }
        writeln!(out, "\n[dry-run] wave {} is valid, and nothing was started", plan.wave.number)
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}

pub(super) fn list(waves: &[u32]) -> String {
    let numbers: Vec<_> = waves.iter().map(u32::to_string).collect();
    if numbers.is_empty() { "none".into() } else { numbers.join(", ") }
}
