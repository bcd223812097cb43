//! The two places that a transcript goes: the agent's log and its pane.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use wave_sandbox::executor::LogFormat;
use wave_supervisor::Pane;

use super::Error;
use super::reader::Item;
use super::render::{self, HOST, STDERR};

/// Collects the text of one batch, which [`flush`](Self::flush) then writes in one go.
pub(super) struct Outputs {
    path: PathBuf,
    file: File,
    format: LogFormat,
    log: Vec<u8>,
    pane: Pane,
    /// `None` when nobody can see the pane.
    screen: Option<Vec<u8>>,
}

impl Outputs {
    pub(super) fn open(path: &Path, format: LogFormat, pane: Pane) -> Result<Self, Error> {
        let file = (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| File::options().create(true).append(true).open(path))
            .map_err(|error| Error::Write(path.into(), error))?;
        let screen = pane.is_visible().then(Vec::new);
        Ok(Self { path: path.into(), file, format, log: Vec::new(), pane, screen })
    }

    /// Takes stdout that the plugin has decoded, whose items follow.
    pub(super) fn decoded(&mut self, bytes: &[u8]) {
        if self.format == LogFormat::Raw {
            render::log_lines(&mut self.log, "", bytes);
        }
    }

    pub(super) fn item(&mut self, item: Item) {
        if self.format == LogFormat::Text {
            render::log_item(&mut self.log, item);
        }
        if let Some(screen) = &mut self.screen {
            render::show_item(screen, item);
        }
    }

    /// Takes stdout that no plugin can decode any more.
    pub(super) fn undecoded(&mut self, bytes: &[u8]) {
        self.lines("", bytes);
    }

    pub(super) fn stderr(&mut self, bytes: &[u8]) {
        self.lines(STDERR, bytes);
    }

    /// Takes the host's word on something that the output does not show.
    pub(super) fn note(&mut self, note: &str) {
        self.lines(HOST, note.as_bytes());
    }

    /// Takes the host's summary of the output, which a raw log does without.
    pub(super) fn comment(&mut self, comment: &str) {
        match self.format {
            LogFormat::Text => self.note(comment),
            LogFormat::Raw => self.show(HOST, comment.as_bytes()),
        }
    }

    pub(super) fn flush(&mut self) -> Result<(), Error> {
        if let Some(screen) = self.screen.take() {
            // A pane drops what it cannot take, and never fails.
            let _ = self.pane.write_all(&screen);
            self.screen = self.pane.is_visible().then(Vec::new);
        }
        let written = self.file.write_all(&std::mem::take(&mut self.log));
        written.map_err(|error| Error::Write(self.path.clone(), error))
    }

    fn lines(&mut self, prefix: &str, bytes: &[u8]) {
        render::log_lines(&mut self.log, prefix, bytes);
        self.show(prefix, bytes);
    }

    fn show(&mut self, prefix: &str, bytes: &[u8]) {
        if let Some(screen) = &mut self.screen {
            render::show_lines(screen, prefix, &String::from_utf8_lossy(bytes), usize::MAX);
        }
    }
}
