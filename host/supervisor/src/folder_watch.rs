use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::io::Errno;

use crate::sys;

/// How often a folder is presumed changed when inotify cannot be had.
const FALLBACK_INTERVAL: Duration = Duration::from_millis(100);
const DETACH_PAUSE: Duration = Duration::from_micros(200);
/// The kernel numbers an instance's watches from one, and ours has no other.
const THE_WATCH: i32 = 1;

/// Tells when files in a folder change.
///
/// Most systems allow a user only 128 inotify instances, and a wave may have more agents than that.
/// Past the limit, this reports a change at every interval.
#[derive(Debug)]
pub(crate) struct FolderWatch {
    inotify: Option<OwnedFd>,
}

impl FolderWatch {
    pub(crate) fn new(folder: &Path, events: WatchFlags) -> io::Result<Self> {
        let watch = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).and_then(|fd| {
            inotify::add_watch(&fd, folder, events | WatchFlags::ONLYDIR).map(|_| fd)
        });
        match watch {
            Ok(fd) => Ok(Self { inotify: Some(fd) }),
            Err(Errno::MFILE | Errno::NOSPC | Errno::NOSYS | Errno::PERM) => {
                Ok(Self { inotify: None })
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Blocks until there may be changes, `timeout` passes, or `other` is readable.
    pub(crate) fn wait(
        &self,
        timeout: Option<Duration>,
        other: Option<BorrowedFd<'_>>,
    ) -> io::Result<()> {
        let inotify = self.inotify.as_ref().map(AsFd::as_fd);
        let fallback = inotify.is_none().then_some(FALLBACK_INTERVAL);
        let fds = inotify.into_iter().chain(other);
        let mut fds: Vec<_> = fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        sys::poll(&mut fds, timeout.into_iter().chain(fallback).min()).map(drop)
    }

    /// Completes when there may be changes.
    pub(crate) async fn ready(&self) -> io::Result<()> {
        match &self.inotify {
            Some(inotify) => sys::readable(inotify).await?,
            None => tokio::time::sleep(FALLBACK_INTERVAL).await,
        }
        Ok(())
    }

    /// Takes the pending changes, and tells whether a `wanted` file may be among them.
    pub(crate) fn take(&self, wanted: impl Fn(&OsStr) -> bool) -> io::Result<bool> {
        let Some(inotify) = &self.inotify else { return Ok(true) };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(inotify, &mut buffer);
        let mut found = false;
        loop {
            match events.next() {
                // An event with no name, such as an overflow, may stand for any file.
                Ok(event) => {
                    found |= event
                        .file_name()
                        .is_none_or(|name| wanted(OsStr::from_bytes(name.to_bytes())));
                }
                Err(Errno::AGAIN) => return Ok(found),
                Err(error) => return Err(error.into()),
            }
        }
    }
}

impl Drop for FolderWatch {
    /// Closing with the watch in place makes the kernel wait out two grace periods back to back, of
    /// which the second takes some 10 ms. With a pause between them, both are quick.
    fn drop(&mut self) {
        if let Some(inotify) = &self.inotify
            && inotify::remove_watch(inotify, THE_WATCH).is_ok()
        {
            std::thread::sleep(DETACH_PAUSE);
        }
    }
}
