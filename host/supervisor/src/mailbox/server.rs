//! The watcher's side. The job controls the folder's contents, so every name is taken relative to
//! a descriptor, no link is followed, and only plain files are read.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::fs::inotify::WatchFlags;
use rustix::fs::{AtFlags, Dir, Mode, OFlags, open, openat, renameat, unlinkat};

use super::{ANSWERED, Handler, MAX_KEY, MAX_REQUEST, MailboxError, REFUSED, REPLY, REQUEST};
use super::{check, fresh_key};
use crate::folder_watch::FolderWatch;
use crate::sys;

/// Serves a mailbox on a thread of its own.
pub(crate) struct Server {
    closing: PipeWriter,
    thread: JoinHandle<io::Result<()>>,
}

impl Server {
    pub(crate) fn start(mailbox: &Path, handler: Handler) -> io::Result<Self> {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let folder = File::from(open(mailbox, flags, Mode::empty())?);
        folder.lock()?;
        let watch = FolderWatch::new(mailbox, WatchFlags::MOVED_TO)?;
        let (closed, closing) = io::pipe()?;
        let mut desk = Desk { folder, handler };
        let thread = thread::Builder::new().spawn(move || desk.serve(&watch, &closed))?;
        Ok(Self { closing, thread })
    }

    /// Serves the requests that are there now, and then no more.
    pub(crate) fn finish(self) -> io::Result<()> {
        drop(self.closing);
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("its thread panicked")))
    }
}

struct Desk {
    folder: File,
    handler: Handler,
}

impl Desk {
    fn serve(&mut self, watch: &FolderWatch, closed: &PipeReader) -> io::Result<()> {
        loop {
            let last_round = sys::wait_readable(closed, Some(Duration::ZERO))?;
            watch.take(|_| true)?;
            for id in self.waiting()? {
                // Junk gets no reply, and must not keep the requests behind it waiting.
                if let Ok(request) = self.take_request(&id) {
                    let reply = self.answer(&request);
                    self.put_reply(&id, &reply)?;
                }
            }
            if last_round {
                return Ok(());
            }
            watch.wait(None, Some(closed.as_fd()))?;
        }
    }

    /// The ids of the requests in the folder, oldest first.
    fn waiting(&self) -> io::Result<Vec<String>> {
        let mut ids: Vec<_> = Dir::read_from(&self.folder)?
            .flatten()
            .filter_map(|entry| {
                Some(entry.file_name().to_str().ok()?.strip_suffix(REQUEST)?.to_owned())
            })
            .collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// Removes a request's file and returns its contents, cut just past the size limit.
    fn take_request(&self, id: &str) -> io::Result<Vec<u8>> {
        let name = format!("{id}{REQUEST}");
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let opened = openat(&self.folder, &name, flags, Mode::empty());
        unlinkat(&self.folder, &name, AtFlags::empty())?;
        let file = File::from(opened?);
        if !file.metadata()?.is_file() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut request = Vec::new();
        file.take((MAX_KEY + MAX_REQUEST + 2) as u64).read_to_end(&mut request)?;
        Ok(request)
    }

    fn answer(&mut self, request: &[u8]) -> Vec<u8> {
        let answer = parse(request).map_err(|error| error.to_string()).and_then(|(key, body)| {
            catch_unwind(AssertUnwindSafe(|| (self.handler)(key, body)))
                .map_err(|_| "its handler panicked".to_owned())
        });
        match answer {
            Ok(answer) => [&[ANSWERED], &answer[..]].concat(),
            Err(reason) => [&[REFUSED], reason.as_bytes()].concat(),
        }
    }

    /// Fails if no reply can be written, as on a full disk. That closes the mailbox, which tells
    /// the sender not to wait.
    fn put_reply(&self, id: &str, reply: &[u8]) -> io::Result<()> {
        let staged = format!(".{}", fresh_key());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = openat(&self.folder, &staged, flags, Mode::RUSR | Mode::WUSR)?;
        File::from(file).write_all(reply)?;
        if renameat(&self.folder, &staged, &self.folder, format!("{id}{REPLY}")).is_err() {
            // The sender put something in the way of its own reply.
            let _ = unlinkat(&self.folder, &staged, AtFlags::empty());
        }
        Ok(())
    }
}

fn parse(request: &[u8]) -> Result<(&str, &[u8]), MailboxError> {
    let newline = memchr::memchr(b'\n', request).ok_or(MailboxError::BadKey)?;
    let key = str::from_utf8(&request[..newline]).map_err(|_| MailboxError::BadKey)?;
    let body = &request[newline + 1..];
    check(key, body).map(|()| (key, body))
}
