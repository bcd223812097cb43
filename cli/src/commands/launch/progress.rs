//! Shows a launch as it happens: a line for each event and, on a terminal, who is at work.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use wave_engine::{Event, RunPlan, Situation, WaveState};
use wave_runtime::{Progress, Repo, Reporter};

use super::asking::{self, Prompt};
use super::narration::{News, narrate};
use super::{Voice, preview};
use crate::terminal::{FAINT, STRONG, harmless, print_page, show_diagnostics, stdout};

pub(super) struct Console {
    repo: Repo,
    voice: Voice,
    began: Instant,
    /// The width of the column of names.
    width: usize,
    /// The last line of the screen. It is not drawn unless standard error is a terminal.
    ticker: ProgressBar,
    /// While a question waits. The ticker is hidden then, or it would draw over what is typed.
    prompt: Option<Prompt>,
}

impl Reporter for Console {
    fn report(&mut self, progress: Progress<'_>) {
        if self.prompt.take().is_some() {
            self.ticker.set_draw_target(ProgressDrawTarget::stderr());
        }
        // A closed terminal must not end a launch that is being paid for.
        let _ = self.ticker.clone().suspend(|| self.show(&mut stdout(), progress));
        if let Progress::Asking { address, question } = progress {
            self.ticker.set_draw_target(ProgressDrawTarget::hidden());
            self.prompt = Prompt::open(&self.repo, address, question);
            if self.prompt.is_none() {
                self.ticker.set_draw_target(ProgressDrawTarget::stderr());
            }
        }
        if let Progress::Event { situation, .. } = progress {
            self.tick(situation.state);
        }
    }
}

impl Console {
    pub(super) fn new(repo: &Repo, voice: Voice) -> Self {
        let style = ProgressStyle::with_template("{elapsed:>5.dim} {wide_msg:.dim}");
        let ticker = ProgressBar::new_spinner()
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        if !ticker.is_hidden() {
            ticker.enable_steady_tick(Duration::from_secs(1));
        }
        Self { repo: repo.clone(), voice, began: Instant::now(), width: 0, ticker, prompt: None }
    }

    fn show(&mut self, out: &mut impl Write, progress: Progress<'_>) -> io::Result<()> {
        match progress {
            Progress::Planned { warnings } => show_diagnostics(warnings),
            Progress::Previewed { plan, previews, resources } => {
                self.heading(out, plan)?;
                writeln!(out, "{}", harmless(resources))?;
                print_page(|page| preview::show(page, plan, previews))?;
            }
            Progress::WaveBegan { plan, resumed, attach } => {
                self.heading(out, plan)?;
                if resumed {
                    writeln!(
                        out,
                        "Resuming: finished work is kept, and running agents are adopted."
                    )?;
                }
                if let Some(Ok(command)) =
                    attach.map(|argv| shlex::try_join(argv.iter().map(String::as_str)))
                {
                    writeln!(out, "{FAINT}Watch an agent: {command}{FAINT:#}")?;
                }
            }
            Progress::Assessed { summary } => writeln!(out, "{}", harmless(summary))?,
            Progress::Mirrored { summary } => writeln!(out, "[vault] {summary}")?,
            Progress::Event { situation, event } => self.tell(out, situation, event)?,
            Progress::Asking { address, question } => asking::show(out, address, question)?,
            Progress::Stopping => {
                writeln!(out, "\nStopping the agents. Press Ctrl-C again to kill them at once.")?;
            }
            Progress::WaveClosed { .. } if self.voice == Voice::Plain => {}
            Progress::WaveClosed { state_file, completed } => {
                let file =
                    state_file.strip_prefix(self.repo.root()).unwrap_or(state_file).display();
                writeln!(out, "[state] completed waves ({file}): {}", list(completed))?;
            }
        }
        Ok(())
    }

    fn heading(&mut self, out: &mut impl Write, RunPlan { wave, .. }: &RunPlan) -> io::Result<()> {
        let ids: Vec<_> = wave.agents.iter().map(|agent| harmless(&agent.id)).collect();
        self.width = ids.iter().map(|id| id.chars().count()).fold("check".len(), usize::max);
        writeln!(out, "{STRONG}=== Wave {} ({}) ==={STRONG:#}", wave.number, harmless(&wave.file))?;
        writeln!(out, "Agents: {}", ids.join(", "))
    }

    fn tell(
        &self,
        out: &mut impl Write,
        situation: Situation<'_>,
        event: &Event,
    ) -> io::Result<()> {
        let (seconds, width) = (self.began.elapsed().as_secs(), self.width);
        let clock = format!("{:02}:{:02}", seconds / 60, seconds % 60);
        for News { subject, text, style } in narrate(situation, event) {
            let (subject, text) = (harmless(&subject), harmless(&text));
            writeln!(out, "{FAINT}{clock}{FAINT:#} {subject:width$} {style}{text}{style:#}")?;
        }
        Ok(())
    }

    fn tick(&self, state: &WaveState) {
        let agents = state.running_agents().map(|run| &run.start.agent_id);
        let check = state.running_check().map(|run| &run.start.check.command);
        let at_work: Vec<_> = agents.chain(check).map(|name| harmless(name)).collect();
        let label = if at_work.is_empty() { "" } else { "waiting for " };
        self.ticker.set_message(format!("{label}{}", at_work.join(", ")));
    }
}

pub(super) fn list(waves: &[u32]) -> String {
    let numbers: Vec<_> = waves.iter().map(u32::to_string).collect();
    if numbers.is_empty() { "none".into() } else { numbers.join(", ") }
}
