//! Problems in the user's files, and how they are shown.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use indexmap::IndexSet;
use serde::Serialize;

use crate::text;

/// Whether a problem stops a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// One problem. Its texts hold no control characters, so they are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Diagnostic {
    /// Whether it stops a launch.
    pub severity: Severity,
    /// The rule's id in the manual, such as `V4`.
    pub rule: &'static str,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: String,
    /// The file, relative to the workspace root.
    pub file: String,
    /// Where in the file, unless the problem is with the file as a whole.
    #[serde(flatten)]
    pub location: Option<Location>,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Location {
    /// Counted from 1.
    pub line: usize,
    /// The line, or the part of a long one that is near the problem.
    pub excerpt: String,
    /// The bytes of the excerpt that are at fault.
    pub span: std::ops::Range<usize>,
}

/// A place in a file, kept for a problem that only another crate can find.
#[derive(Clone, Debug)]
pub struct Place {
    pub(crate) file: String,
    pub(crate) location: Option<Location>,
}

impl Place {
    /// An error at this place.
    pub fn error(&self, rule: &'static str, message: &str, hint: &str) -> Diagnostics {
        let problem = Diagnostic::error(rule, &self.file, message, hint);
        Diagnostic { location: self.location.clone(), ..problem }.into()
    }
}

impl Diagnostic {
    /// An error about a file as a whole.
    pub(crate) fn error(rule: &'static str, file: &str, message: &str, hint: &str) -> Self {
        let tidy = |words| text::printable(&text::clip(words, 600));
        Self {
            severity: Severity::Error,
            rule,
            message: tidy(message),
            hint: tidy(hint),
            file: tidy(file),
            location: None,
        }
    }

    /// The problem as a compiler would show it, with ANSI colours if asked.
    pub fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let group = Group::with_title(level.primary_title(&self.message).id(self.rule));
        let group = match &self.location {
            Some(Location { line, excerpt, span }) => group.element(
                Snippet::source(excerpt)
                    .path(&self.file)
                    .line_start(*line)
                    .annotation(AnnotationKind::Primary.span(span.clone())),
            ),
            None => group.element(Origin::path(&self.file)),
        };
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.element(Level::HELP.message(&self.hint))])
    }
}

/// Every problem that was found, without repeats. It displays as its plain rendering.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Diagnostics(IndexSet<Diagnostic>);

impl Diagnostics {
    /// The problems, file by file.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    /// The problems that stop a launch.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.iter().filter(|problem| problem.severity == Severity::Error)
    }

    /// Whether any problem stops a launch.
    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// Whether there is nothing to show.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// All problems with a blank line between them, and no final newline.
    pub fn render(&self, colour: bool) -> String {
        self.iter().map(|problem| problem.render(colour)).collect::<Vec<_>>().join("\n\n")
    }

    /// The value with these warnings, unless there is an error among them.
    pub fn guard<T>(self, value: T) -> Result<(T, Self), Self> {
        if self.has_errors() { Err(self) } else { Ok((value, self)) }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}

impl From<Diagnostic> for Diagnostics {
    fn from(problem: Diagnostic) -> Self {
        Self([problem].into())
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, problems: I) {
        self.0.extend(problems);
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = indexmap::set::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
