//! The host's side of `wave:host`: all that a plugin can ask of `wave`.

use wasmtime::StoreContextMut;
use wasmtime::component::Linker;

use crate::fault::printable;
use crate::grants::Permissions;
use crate::limits::MemoryBudget;
use crate::wasi::Wasi;
use crate::wire::{enums, variants};
use crate::{Cause, FileRead, Limits, MAX_READ_BYTES, Plugin, workspace};

/// The bytes of log messages and paths that one call may hand to the host.
const MAX_CHATTER_BYTES: usize = 1 << 20;
/// What each import call counts as, so that empty ones run out too.
const IMPORT_CALL_BYTES: usize = 100;

#[expect(unreachable_pub, reason = "the macros declare public types")]
mod types {
    super::enums! {
        pub enum Level {
            #[default]
            Debug as "debug",
            Info as "info",
            Warn as "warn",
        }
    }

    super::variants! {
        pub enum ReadError {
            NotFound as "not-found",
            Unreadable(String) as "unreadable",
        }
    }
}
use types::{Level, ReadError};

/// What the host keeps for one instance.
pub(crate) struct Host {
    pub(crate) plugin: Plugin,
    permissions: Permissions,
    pub(crate) limits: Limits,
    pub(crate) memory: MemoryBudget,
    pub(crate) tally: Tally,
    pub(crate) wasi: Wasi,
}

/// What the current call has been given, and has asked for.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) fuel_given: u64,
    pub(crate) reads: Vec<FileRead>,
    read_bytes: usize,
    chatter_bytes: usize,
}

impl Host {
    pub(crate) fn new(plugin: Plugin, permissions: Permissions) -> Self {
        let (limits, wasi) = (plugin.limits(), Wasi::new(plugin.seed));
        let memory = MemoryBudget(limits.memory);
        Self { plugin, permissions, limits, memory, tally: Tally::default(), wasi }
    }

    /// Counts an import call that makes the host handle `bytes`.
    pub(crate) fn hear(&mut self, bytes: usize) -> Result<(), Cause> {
        let bytes = bytes.saturating_add(IMPORT_CALL_BYTES);
        self.tally.chatter_bytes = self.tally.chatter_bytes.saturating_add(bytes);
        if self.tally.chatter_bytes > MAX_CHATTER_BYTES { Err(Cause::Flood) } else { Ok(()) }
    }
}

pub(crate) type Context<'a> = StoreContextMut<'a, Host>;

pub(crate) fn define(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut log = linker.instance("wave:host/log@0.1.0")?;
    log.func_wrap("write", write)?;
    log.func_wrap("abort", abort)?;
    linker.instance("wave:host/workspace@0.1.0")?.func_wrap("read", read)
}

fn write(mut store: Context<'_>, (level, message): (Level, String)) -> wasmtime::Result<()> {
    let host = store.data_mut();
    host.hear(message.len())?;
    let (plugin, message) = (&host.plugin.manifest().name, printable(&message));
    match level {
        Level::Debug => tracing::debug!("plugin {plugin}: {message}"),
        Level::Info => tracing::info!("plugin {plugin}: {message}"),
        Level::Warn => tracing::warn!("plugin {plugin}: {message}"),
    }
    Ok(())
}

fn abort(_: Context<'_>, (message,): (String,)) -> wasmtime::Result<()> {
    Err(Cause::Trap(printable(&message)).into())
}

fn read(
    mut store: Context<'_>,
    (path,): (String,),
) -> wasmtime::Result<(Result<String, ReadError>,)> {
    let host = store.data_mut();
    host.hear(path.len())?;
    let limit = MAX_READ_BYTES - host.tally.read_bytes;
    let result = workspace::read(&host.permissions, &host.plugin.files, &path, limit)?;
    let read = FileRead::new(path, result);
    let reply = match (&read.text, &read.unreadable) {
        (Some(text), _) => Ok(text.clone()),
        (None, Some(reason)) => Err(ReadError::Unreadable(reason.clone())),
        (None, None) => Err(ReadError::NotFound),
    };

    let bytes = reply.as_ref().map_or(0, String::len);
    let fuel = host.limits.fuel_per_byte.saturating_mul(bytes as u64);
    host.tally.reads.push(read);
    host.tally.read_bytes += bytes;
    host.tally.fuel_given = host.tally.fuel_given.saturating_add(fuel);
    store.set_fuel(store.get_fuel()?.saturating_add(fuel))?;
    Ok((reply,))
}
