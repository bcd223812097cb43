use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;
use std::{mem, thread};

/// How far the terminal may fall behind before text is dropped.
const BACKLOG: usize = 256 << 10;
/// How long a finished watcher waits for the terminal to catch up.
const LAST_CALL: Duration = Duration::from_millis(250);
/// More than this at once is a flood that nobody can read.
const FLOOD: usize = 32 << 10;
/// The pause after drawing one, which keeps the terminal from taking the agent's CPU.
const BREATH: Duration = Duration::from_millis(100);
const GAP: &[u8] = b"\n[some output is not shown here]\n";

/// The watcher's terminal, if it has one. Writing never blocks and never fails: what a slow or
/// vanished terminal cannot take is dropped. Bytes go out as they are, escape sequences included.
#[derive(Clone, Debug, Default)]
pub struct Pane(Option<Arc<Shared>>);

#[derive(Debug, Default)]
struct Shared {
    backlog: Mutex<Backlog>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Backlog {
    text: Vec<u8>,
    overflowed: bool,
    writing: bool,
    gone: bool,
}

impl Pane {
    /// Whether there is a terminal to write to. If not, rendering text for it is wasted work.
    pub fn is_visible(&self) -> bool {
        self.0.as_ref().is_some_and(|shared| !shared.lock().gone)
    }

    pub(super) fn open() -> Self {
        if io::stdout().is_terminal() { Self::on(io::stdout()) } else { Self::default() }
    }

    fn on(terminal: impl Write + Send + 'static) -> Self {
        let shared = Arc::new(Shared::default());
        let writer = Arc::clone(&shared);
        Self(thread::Builder::new().spawn(move || writer.copy_to(terminal)).ok().map(|_| shared))
    }

    /// Gives the terminal a moment to show the rest.
    pub(super) fn settle(&self) {
        if let Some(shared) = &self.0 {
            let busy = |backlog: &mut Backlog| {
                !backlog.gone && (backlog.writing || !backlog.text.is_empty())
            };
            drop(shared.changed.wait_timeout_while(shared.lock(), LAST_CALL, busy));
        }
    }
}

impl Write for Pane {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(shared) = &self.0 {
            shared.lock().append(bytes);
            shared.changed.notify_all();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Backlog {
    fn append(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(&bytes[bytes.len().saturating_sub(BACKLOG + 1)..]);
        if self.text.len() > BACKLOG {
            // The oldest text goes, so that the pane always ends with the latest.
            self.text.drain(..self.text.len() - BACKLOG / 4);
            self.overflowed = true;
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().expect("nothing panics under this lock")
    }

    fn copy_to(&self, mut terminal: impl Write) {
        let mut backlog = self.lock();
        while !backlog.gone {
            let idle = |backlog: &mut Backlog| backlog.text.is_empty();
            backlog =
                self.changed.wait_while(backlog, idle).expect("nothing panics under this lock");
            let gap = if mem::take(&mut backlog.overflowed) { GAP } else { b"" };
            let text = [gap, &mem::take(&mut backlog.text)].concat();
            backlog.writing = true;
            drop(backlog);
            let written = terminal.write_all(&text).and_then(|()| terminal.flush());
            if text.len() > FLOOD {
                thread::sleep(BREATH);
            }
            backlog = self.lock();
            backlog.writing = false;
            backlog.gone = written.is_err();
            self.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_stuck_terminal_loses_old_text_and_still_gets_the_latest() {
        let (screen, terminal) = io::pipe().unwrap();
        let mut pane = Pane::on(terminal);
        for number in 0..200_000 {
            writeln!(pane, "line {number}").unwrap();
        }

        let lines = BufReader::new(screen).lines().map(Result::unwrap);
        let shown: Vec<_> = lines.take_while(|line| line != "line 199999").collect();
        assert!(shown.len() < 100_000);
        assert!(shown.iter().any(|line| line == "[some output is not shown here]"));
    }

    #[test]
    fn a_vanished_terminal_is_no_error() {
        let mut pane = Pane::on(io::pipe().unwrap().1);
        while pane.is_visible() {
            writeln!(pane, "anyone?").unwrap();
        }
        assert_eq!(pane.write(b"no").unwrap(), 2);
    }
}
