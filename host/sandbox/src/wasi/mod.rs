//! An empty, deterministic WASI 0.2, for languages whose runtimes import it.
//!
//! There are no arguments, variables or folders, and no input. The clock moves only when the plugin
//! sleeps, which takes no real time. Random bytes are the same in every instance. Output goes to
//! the log. Every other function links, and ends the call if it is used.

mod output;

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{
    Component, ComponentNamedList, ComponentType, Lift, Linker, LinkerInstance, Lower, Resource,
    ResourceType,
};

use self::output::Output;
use crate::Cause;
use crate::engine::ENGINE;
use crate::fault::printable;
use crate::imports::{Context, Host};

const NANOS_PER_SECOND: u64 = 1_000_000_000;
/// Over a year, and no round number in any unit, so that a seed changes each part of a date.
const NANOS_PER_SEED: u64 = 34_567_891_234_567_891;
/// Calling the host costs about as much as this many instructions.
const FUEL_PER_CALL: u64 = 100;

/// What one instance's WASI remembers.
pub(crate) struct Wasi {
    nanos: u64,
    random: fastrand::Rng,
    output: Output,
}

impl Wasi {
    pub(crate) fn new(seed: u32) -> Self {
        let seed = u64::from(seed);
        let (nanos, random) = (seed.saturating_mul(NANOS_PER_SEED), fastrand::Rng::with_seed(seed));
        Self { nanos, random, output: Output::default() }
    }

    fn sleep_until(&mut self, nanos: u64) {
        self.nanos = self.nanos.max(nanos);
    }
}

/// Stands for every WASI resource, since none holds anything.
enum Nothing {}
type Handle = Resource<Nothing>;

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

impl Datetime {
    fn from_nanos(nanos: u64) -> Self {
        Self { seconds: nanos / NANOS_PER_SECOND, nanoseconds: (nanos % NANOS_PER_SECOND) as u32 }
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
enum StreamError {
    #[component(name = "last-operation-failed")]
    #[expect(dead_code, reason = "the type must match WASI's")]
    Failed(Handle),
    #[component(name = "closed")]
    Closed,
}

/// Defines whatever the component imports of WASI 0.2, under the very names that it uses.
pub(crate) fn define(linker: &mut Linker<Host>, component: &Component) -> wasmtime::Result<()> {
    for (import, item) in component.component_type().imports(&ENGINE) {
        let interface = import.strip_prefix("wasi:").and_then(|rest| rest.split_once("@0.2."));
        let (Some((interface, _)), ComponentItem::ComponentInstance(items)) = (interface, item.ty)
        else {
            continue;
        };
        let mut instance = linker.instance(import)?;
        for (name, item) in items.exports(&ENGINE) {
            match item.ty {
                ComponentItem::Resource(_) => {
                    instance.resource(name, ResourceType::host::<Nothing>(), |_, _| Ok(()))?;
                }
                ComponentItem::ComponentFunc(_) => {
                    Function { instance: &mut instance, interface, name }.define()?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// A function that a component imports.
struct Function<'a, 'linker> {
    instance: &'a mut LinkerInstance<'linker, Host>,
    interface: &'a str,
    name: &'a str,
}

impl Function<'_, '_> {
    fn define(self) -> wasmtime::Result<()> {
        match (self.interface, self.name) {
            ("cli/environment", "get-environment") => self.gives(Vec::<(String, String)>::new),
            ("cli/environment", "get-arguments") => self.gives(Vec::<String>::new),
            ("cli/environment", "initial-cwd") => self.gives(|| None::<String>),
            ("filesystem/preopens", "get-directories") => self.gives(Vec::<(Handle, String)>::new),
            (_, "get-terminal-stdin" | "get-terminal-stdout" | "get-terminal-stderr") => {
                self.gives(|| None::<Handle>)
            }
            ("cli/exit", "exit") => self.runs(|_, _: (Result<(), ()>,)| -> Result<(), _> {
                Err(Cause::Trap("it exited instead of answering".into()))
            }),
            ("cli/stdin", "get-stdin") | ("cli/stdout", "get-stdout") => {
                self.runs(|host, ()| handle(host, output::STDOUT))
            }
            ("cli/stderr", "get-stderr") => self.runs(|host, ()| handle(host, output::STDERR)),
            ("clocks/monotonic-clock" | "clocks/wall-clock" | "io/poll", _) => self.time(),
            ("random/random" | "random/insecure" | "random/insecure-seed", _) => self.random(),
            ("io/streams", _) => self.stream(),
            _ => self.traps(),
        }
    }

    /// A sleep is over as soon as it is asked for, so everything is always ready.
    fn time(self) -> wasmtime::Result<()> {
        match (self.interface == "clocks/wall-clock", self.name) {
            (true, "now") => self.runs(|host, ()| Ok((Datetime::from_nanos(host.wasi.nanos),))),
            (true, "resolution") => self.gives(|| Datetime::from_nanos(1)),
            (_, "now") => self.runs(|host, ()| Ok((host.wasi.nanos,))),
            (_, "resolution") => self.gives(|| 1_u64),
            (_, "subscribe-instant") => self.runs(|host, (nanos,): (u64,)| {
                host.wasi.sleep_until(nanos);
                handle(host, 0)
            }),
            (_, "subscribe-duration") => self.runs(|host, (nanos,): (u64,)| {
                host.wasi.sleep_until(host.wasi.nanos.saturating_add(nanos));
                handle(host, 0)
            }),
            (_, "[method]pollable.ready") => self.runs(|_, _: (Handle,)| Ok((true,))),
            (_, "[method]pollable.block") => self.runs(|_, _: (Handle,)| Ok(())),
            (_, "poll") => self.runs(|host, (all,): (Vec<Handle>,)| {
                host.hear(all.len())?;
                Ok(((0..all.len() as u32).collect::<Vec<_>>(),))
            }),
            _ => self.traps(),
        }
    }

    fn random(self) -> wasmtime::Result<()> {
        match self.name {
            "get-random-u64" | "get-insecure-random-u64" => {
                self.runs(|host, ()| Ok((host.wasi.random.u64(..),)))
            }
            "get-random-bytes" | "get-insecure-random-bytes" => {
                self.runs(|host, (count,): (u64,)| {
                    host.hear(count as usize)?;
                    Ok(((0..count).map(|_| host.wasi.random.u8(..)).collect::<Vec<_>>(),))
                })
            }
            "insecure-seed" => {
                self.runs(|host, ()| Ok(((host.wasi.random.u64(..), host.wasi.random.u64(..)),)))
            }
            _ => self.traps(),
        }
    }

    fn stream(self) -> wasmtime::Result<()> {
        type Done<T> = Result<T, StreamError>;
        match self.name.split_once('.').unwrap_or_default().1 {
            "read" | "blocking-read" => {
                self.runs(|_, _: (Handle, u64)| Ok((Done::<Vec<u8>>::Err(StreamError::Closed),)))
            }
            "subscribe" => self.runs(|host, _: (Handle,)| handle(host, 0)),
            "check-write" => self.runs(|_, _: (Handle,)| Ok((Done::Ok(output::PERMIT),))),
            "flush" | "blocking-flush" => self.runs(|_, _: (Handle,)| Ok((Done::Ok(()),))),
            "write" | "blocking-write-and-flush" => {
                self.runs(|host, (stream, bytes): (Handle, Vec<u8>)| {
                    host.print(stream.rep(), &bytes)?;
                    Ok((Done::Ok(()),))
                })
            }
            _ => self.traps(),
        }
    }

    fn gives<T: Lower + 'static>(self, value: fn() -> T) -> wasmtime::Result<()> {
        self.runs(move |_, ()| Ok((value(),)))
    }

    fn runs<P, R>(
        self,
        body: impl Fn(&mut Host, P) -> Result<R, Cause> + Send + Sync + 'static,
    ) -> wasmtime::Result<()>
    where
        P: ComponentNamedList + Lift + 'static,
        R: ComponentNamedList + Lower + 'static,
    {
        self.instance.func_wrap(self.name, move |mut store: Context<'_>, params| {
            let fuel = store.get_fuel()?.checked_sub(FUEL_PER_CALL).ok_or(Cause::Loop)?;
            store.set_fuel(fuel)?;
            Ok(body(store.data_mut(), params)?)
        })
    }

    fn traps(self) -> wasmtime::Result<()> {
        let (interface, name) = (self.interface, self.name);
        let message = format!("it called `{name}` of wasi:{interface}, which plugins do not have");
        let cause = Cause::Trap(printable(&message));
        self.instance.func_new(name, move |_, _, _, _| Err(cause.clone().into()))
    }
}

/// Each handle takes some of the host's memory, so they are counted.
fn handle(host: &mut Host, rep: u32) -> Result<(Handle,), Cause> {
    host.hear(0).map(|()| (Resource::new_own(rep),))
}
