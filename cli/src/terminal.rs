//! Printing. Text that came from an agent or a file passes through [`harmless`] first.

use std::fmt;
use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use rustix::termios::{QueueSelector, tcflush, tcgetpgrp};
use serde::Serialize;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;
use wave_plan::Diagnostics;
pub(crate) use wave_runtime::transcript::harmless;

use crate::Exit;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();

/// Standard output, with colours only where they are wanted.
pub(crate) fn stdout() -> impl Write {
    anstream::stdout().lock()
}

/// Prints many lines in one write, where [`stdout`] would make one for each.
pub(crate) fn print_page(
    write: impl FnOnce(&mut AutoStream<Vec<u8>>) -> io::Result<()>,
) -> io::Result<()> {
    let mut page = AutoStream::new(Vec::new(), AutoStream::choice(&io::stdout()));
    write(&mut page)?;
    io::stdout().write_all(&page.into_inner())
}

/// Prints one line that may hold someone else's text.
pub(crate) fn print_line(line: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", harmless(line.as_ref()))?)
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<Exit> {
    let mut out = io::BufWriter::with_capacity(64 << 10, io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    out.flush()?;
    Ok(Exit::Success)
}

/// One item of a stream, on a line of its own.
pub(crate) fn print_json_line(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(value)?)?)
}

/// A one-line result, for a person or for a script.
pub(crate) fn print_either(as_json: bool, value: &impl Serialize, line: &str) -> Result<Exit> {
    if as_json { print_json(value) } else { print_line(line).map(|()| Exit::Success) }
}

/// Whether somebody could type an answer. Reading would suspend a process in the background.
pub(crate) fn has_keyboard() -> bool {
    let is_behind = tcgetpgrp(io::stdin()).is_ok_and(|group| group != rustix::process::getpgrp());
    io::stdin().is_terminal() && !is_behind
}

/// What was typed before a question is no answer to it.
pub(crate) fn forget_typing() -> io::Result<()> {
    Ok(tcflush(io::stdin(), QueueSelector::IFlush)?)
}

pub(crate) fn show_diagnostics(diagnostics: &Diagnostics) {
    if !diagnostics.is_empty() {
        let colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        complain(&format!("{}\n", diagnostics.render(colour)));
    }
}

/// A reader that has gone away is no failure.
pub(crate) fn show_error(error: &anyhow::Error) -> Exit {
    if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) {
        return Exit::Success;
    }
    let message = match error.downcast_ref::<Diagnostics>() {
        Some(diagnostics) => {
            show_diagnostics(diagnostics);
            format!("stopped by the {} error(s) above", diagnostics.errors().count())
        }
        None => format!("{error:#}"),
    };
    complain(&format!("[wave] {}", message.lines().map(harmless).collect::<Vec<_>>().join("\n")));
    if error.is::<wave_runtime::remote::Queued>() { Exit::Success } else { Exit::Failure }
}

/// Help is a success. A usage error exits 1, like any other, where clap would exit 2.
pub(crate) fn show_usage(usage: &clap::Error) -> Exit {
    let text = usage.render();
    match usage.kind() {
        ErrorKind::DisplayHelp
        | ErrorKind::DisplayVersion
        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            write!(stdout(), "{}", text.ansi())
                .map_or_else(|error| show_error(&error.into()), |()| Exit::Success)
        }
        _ => show_error(&anyhow::anyhow!("{}", text.to_string().trim_start_matches("error: "))),
    }
}

/// Of the commands that resemble a typo, clap would list all, even those that only `wave` starts.
pub(crate) fn suggest_one(mut usage: clap::Error) -> clap::Error {
    if let Some(ContextValue::Strings(similar)) = usage.remove(ContextKind::SuggestedSubcommand)
        && let Some(closest) = similar.into_iter().rfind(|name| !name.starts_with("__"))
    {
        usage.insert(ContextKind::SuggestedSubcommand, ContextValue::String(closest));
    }
    usage
}

/// With standard error gone, there is nowhere left to say so.
pub(crate) fn complain(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Sends the libraries' warnings, and plugins' messages, to standard error. `WAVE_LOG=debug` shows more.
pub(crate) fn show_warnings() {
    let level = std::env::var("WAVE_LOG").ok().and_then(|level| level.parse().ok());
    let subscriber = tracing_subscriber::fmt().with_max_level(level.unwrap_or(Level::WARN));
    subscriber.with_writer(io::stderr).event_format(Prefixed).init();
}

struct Prefixed;

impl<S, F> FormatEvent<S, F> for Prefixed
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    F: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, F>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        let level = *event.metadata().level();
        let label =
            if level == Level::WARN { "warning".into() } else { level.as_str().to_lowercase() };
        writeln!(
            out,
            "[wave] {label}: {}",
            message.lines().map(harmless).collect::<Vec<_>>().join("\n")
        )
    }
}
