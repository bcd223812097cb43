//! The host's side of `wave:host`: all that a plugin can reach.

use std::io::ErrorKind;

use wasmtime::StoreContextMut;
use wasmtime::component::Linker;

use crate::fault::printable;
use crate::grants::Permissions;
use crate::limits::MemoryBudget;
use crate::wire::{enums, variants};
use crate::{Cause, Digest, FileRead, Limits, MAX_READ_BYTES, workspace};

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
    plugin: String,
    permissions: Permissions,
    pub(crate) limits: Limits,
    pub(crate) memory: MemoryBudget,
    pub(crate) tally: Tally,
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
    pub(crate) fn new(plugin: String, permissions: Permissions, limits: Limits) -> Self {
        let memory = MemoryBudget(limits.memory);
        Self { plugin, permissions, limits, memory, tally: Tally::default() }
    }

    fn hear(&mut self, text: &str) -> Result<(), Cause> {
        self.tally.chatter_bytes += IMPORT_CALL_BYTES + text.len();
        if self.tally.chatter_bytes > MAX_CHATTER_BYTES { Err(Cause::Flood) } else { Ok(()) }
    }
}

type Context<'a> = StoreContextMut<'a, Host>;

pub(crate) fn define(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut log = linker.instance("wave:host/log@0.1.0")?;
    log.func_wrap("write", write)?;
    log.func_wrap("abort", abort)?;
    linker.instance("wave:host/workspace@0.1.0")?.func_wrap("read", read)
}

fn write(mut store: Context<'_>, (level, message): (Level, String)) -> wasmtime::Result<()> {
    let host = store.data_mut();
    host.hear(&message)?;
    let (plugin, message) = (&host.plugin, printable(&message));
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
    host.hear(&path)?;
    let result = workspace::read(&host.permissions, &path, MAX_READ_BYTES - host.tally.read_bytes)?;

    let text = result.as_ref().ok().cloned();
    let bytes = text.as_ref().map_or(0, String::len);
    let fuel = host.limits.fuel_per_byte.saturating_mul(bytes as u64);
    let digest = text.as_ref().map(|text| Digest::of(text.as_bytes()));
    host.tally.reads.push(FileRead { path, digest, text });
    host.tally.read_bytes += bytes;
    host.tally.fuel_given = host.tally.fuel_given.saturating_add(fuel);
    store.set_fuel(store.get_fuel()?.saturating_add(fuel))?;

    Ok((result.map_err(|error| match error.kind() {
        ErrorKind::NotFound => ReadError::NotFound,
        _ => ReadError::Unreadable(error.to_string()),
    }),))
}
