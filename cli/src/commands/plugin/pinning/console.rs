//! Asks for approval, shows progress, and reports what changed.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use wave_registry::{Locked, grants};
use wave_runtime::plugins::{Activity, Approval, Change, Operator};
use wave_sandbox::World;

use crate::Exit;
use crate::terminal::{complain, harmless, print_json, print_line};

const TICK: Duration = Duration::from_millis(120);

/// The person at the terminal, or the `--yes` that stands in for them.
#[derive(Default)]
pub(super) struct Console {
    agrees: bool,
    /// Drawn on standard error, and only if that is a terminal.
    bar: RefCell<Option<ProgressBar>>,
}

impl Console {
    pub(super) fn new(agrees: bool) -> Self {
        Self { agrees, ..Self::default() }
    }

    fn spin(&self, message: &str) {
        let bar = ProgressBar::new_spinner().with_style(style("{spinner} {msg} ({elapsed})"));
        bar.set_message(harmless(message).to_string());
        bar.enable_steady_tick(TICK);
        self.bar.replace(Some(bar));
    }
}

impl Operator for Console {
    fn approve(&self, approval: &Approval<'_>) -> Result<()> {
        describe(approval).iter().for_each(|line| complain(&harmless(line)));
        if self.agrees {
            return Ok(());
        }
        let can_ask = io::stdin().is_terminal() && io::stderr().is_terminal();
        ensure!(can_ask, "it needs approval, and there is no terminal to ask on; pass --yes");
        write!(io::stderr(), "Approve? [y/N] ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "it was not approved");
        Ok(())
    }

    fn show(&self, activity: Activity<'_>) {
        match activity {
            Activity::Contacting(source) => self.spin(&source.to_string()),
            Activity::Compiling(name) => self.spin(&format!("compiling {name}")),
            Activity::Downloading(arrived, total) => {
                let Some(bar) = &*self.bar.borrow() else { return };
                if bar.position() == 0 {
                    total.inspect(|total| bar.set_length(*total));
                    bar.set_style(style(match total {
                        Some(_) => "{bar:24} {bytes}/{total_bytes} {wide_msg}",
                        None => "{spinner} {bytes} {wide_msg}",
                    }));
                }
                bar.set_position(arrived);
            }
            Activity::Idle => self.bar.take().iter().for_each(ProgressBar::finish_and_clear),
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

fn describe(approval: &Approval<'_>) -> Vec<String> {
    let Approval { manifest, locked, earlier, new_grants, signer } = approval;
    let mut lines = vec![format!("{} {} ({})", manifest.name, locked.version, locked.world)];
    let mut add = |label: &str, text: &str| lines.push(format!("  {label:<9} {text}"));
    if !manifest.description.is_empty() {
        let words: Vec<_> = manifest.description.split_whitespace().collect();
        add("says", &format!("{:.200}", words.join(" ")));
    }
    add("source", &locked.source.to_string());
    add("digest", &locked.digest.to_string());
    add("signer", signer.as_deref().unwrap_or("none"));
    if let Some(earlier) = earlier {
        let signer = earlier.signature.as_ref().map(|it| it.key().fingerprint());
        add(
            "replaces",
            &format!("{}, signer {}", build(earlier), signer.as_deref().unwrap_or("none")),
        );
    }
    let (asked, new) = (grants::phrases(&locked.grants), grants::phrases(new_grants));
    for phrase in &asked {
        let is_new = earlier.is_some() && new.contains(phrase);
        add("may", &format!("{phrase}{}", if is_new { " (new)" } else { "" }));
    }
    if asked.is_empty() {
        add("may", "use nothing but its input");
    }
    if locked.world == World::Executor {
        lines.push(EXECUTOR_WARNING.into());
    }
    lines
}

const EXECUTOR_WARNING: &str = "Approving an executor is approving code: what it starts runs as you, outside the plugin sandbox.";

fn build(locked: &Locked) -> String {
    format!("{} ({})", locked.version, locked.digest.short())
}

pub(super) fn report(changes: &[Change], as_json: bool) -> Result<Exit> {
    if as_json {
        return print_json(&changes);
    }
    for Change { name, before, after, granted, newly_synced } in changes {
        print_line(match (before, after) {
            (_, None) => format!("removed {name}"),
            (None, Some(after)) => format!("added {name} {}", build(after)),
            (Some(before), Some(after)) if before.digest != after.digest => {
                format!("updated {name} {} to {}", build(before), build(after))
            }
            (_, Some(now)) if before != after => format!("locked {name} {} again", build(now)),
            (_, Some(now)) if *newly_synced => {
                let may = grants::phrases(granted).into_iter().map(|it| format!(", may {it}"));
                format!("synced {} {name} {}{}", now.world, build(now), String::from_iter(may))
            }
            (_, Some(now)) => format!("{name} {} is up to date", build(now)),
        })?;
    }
    if changes.is_empty() {
        print_line("no plugins are pinned")?;
    }
    Ok(Exit::Success)
}
