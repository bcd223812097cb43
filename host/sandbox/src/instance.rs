//! Runs calls in an instance of a plugin, within the limits.

use std::{io, mem};

use rustix::io::Errno;
use serde::{Deserialize, Serialize};
use wasmtime::component::{self, ComponentExportIndex, ComponentNamedList, Lift, Lower, TypedFunc};
use wasmtime::{Store, Trap};

use crate::engine::{self, ENGINE, Ticking};
use crate::fault::printable;
use crate::grants::Permissions;
use crate::imports::Host;
use crate::plugin::unusable;
use crate::{Access, Cause, FileRead, Plugin, Settings, World};

/// A plugin's checked answer, and what it took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer<T> {
    /// The answer.
    pub value: T,
    /// The files that the plugin asked for, in order.
    pub reads: Vec<FileRead>,
    /// What the call used.
    pub cost: Cost,
}

/// What an instance has used of its [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// The fuel of all its calls.
    pub fuel: u64,
    /// The bytes of its memory, which never shrinks.
    pub memory: usize,
}

pub(crate) struct Instance {
    store: Store<Host>,
    instance: component::Instance,
    interface: ComponentExportIndex,
    pub(crate) cost: Cost,
}

impl Plugin {
    pub(crate) fn permissions(&self, access: &Access, settings: &Settings) -> Permissions {
        Permissions::new(self.manifest(), access, settings)
    }

    /// Makes a fresh instance, which remembers nothing of earlier calls.
    pub(crate) fn instantiate(
        &self,
        world: World,
        permissions: Permissions,
    ) -> Result<Instance, Cause> {
        let manifest = self.manifest();
        if manifest.world != world {
            return Err(Cause::Unusable(format!("its world is {}, not {world}", manifest.world)));
        }
        let linked = self.linked()?;
        let host = Host::new(self.clone(), permissions);
        let mut store = Store::new(&ENGINE, host);
        store.limiter(|host| &mut host.memory);
        let instance = limited(&mut store, 0, |store| linked.template.instantiate(store))?;
        Ok(Instance { store, instance, interface: linked.interface, cost: Cost::default() })
    }
}

impl Instance {
    /// Finds a function of the world's interface, and checks that it has these types.
    pub(crate) fn function<P, R>(&mut self, name: &str) -> Result<TypedFunc<P, (R,)>, Cause>
    where
        P: ComponentNamedList + Lower,
        R: Lift,
    {
        let index = self.instance.get_export_index(&mut self.store, Some(&self.interface), name);
        let index = index.ok_or_else(|| Cause::Unusable(format!("it does not export `{name}`")))?;
        self.instance.get_typed_func(&mut self.store, index).map_err(unusable)
    }

    /// Calls a function with the fuel and output cap that `input_bytes` earn.
    pub(crate) fn call<P, R>(
        &mut self,
        name: &str,
        params: P,
        input_bytes: usize,
    ) -> Result<Answer<R>, Cause>
    where
        P: ComponentNamedList + Lower,
        R: Lift,
    {
        let function = self.function(name)?;
        let (value,) = limited(&mut self.store, input_bytes, |store| function.call(store, params))?;
        let tally = mem::take(&mut self.store.data_mut().tally);
        let Host { limits, memory, .. } = self.store.data();
        self.cost.memory = limits.memory - memory.0;
        self.cost.fuel += tally.fuel_given - self.store.get_fuel().map_err(unusable)?;
        Ok(Answer { value, reads: tally.reads, cost: self.cost })
    }

    /// Calls a function that may decline, with a reason.
    pub(crate) fn attempt<P, R>(
        &mut self,
        name: &str,
        params: P,
        input_bytes: usize,
    ) -> Result<Answer<R>, Cause>
    where
        P: ComponentNamedList + Lower,
        R: Lift,
    {
        let Answer { value, reads, cost } =
            self.call::<P, Result<R, String>>(name, params, input_bytes)?;
        let value = value.map_err(|reason| Cause::Refused(printable(&reason)))?;
        Ok(Answer { value, reads, cost })
    }
}

fn limited<T>(
    store: &mut Store<Host>,
    input_bytes: usize,
    run: impl FnOnce(&mut Store<Host>) -> wasmtime::Result<T>,
) -> Result<T, Cause> {
    let limits = store.data().limits;
    let fuel = limits.fuel_for(input_bytes);
    store.data_mut().tally.fuel_given = fuel;
    store.set_fuel(fuel).map_err(unusable)?;
    store.set_hostcall_fuel(limits.output_for(input_bytes));
    store.set_epoch_deadline(engine::ticks(limits.time));
    let _ticking = Ticking::start();
    let result = run(store).map_err(classify);
    let last_words = store.data_mut().end_output();
    // An interpreter prints its exception, and then traps with a message that says nothing.
    result.map_err(|cause| match (cause, last_words) {
        (Cause::Trap(trap), Some(words)) => Cause::Trap(format!("{trap}, after printing: {words}")),
        (cause, _) => cause,
    })
}

pub(crate) fn classify(error: wasmtime::Error) -> Cause {
    if let Some(cause) = error.downcast_ref::<Cause>() {
        return cause.clone();
    }
    let message = printable(&format!("{error:#}"));
    match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => Cause::Loop,
        Some(Trap::Interrupt) => Cause::Timeout,
        Some(_) => Cause::Trap(message),
        None if is_out_of_memory(&error) => Cause::Unusable(format!(
            "the system refused the memory to run it. A plugin reserves about 4 GiB of address \
             space and uses little of it, so look at `ulimit -v` ({message})"
        )),
        // wasmtime keeps the type of this error private.
        None if message.contains("fuel allocated for hostcalls") => Cause::Flood,
        // What is left are values that break the canonical ABI, such as a string that is not UTF-8.
        None => Cause::Nonsense(message),
    }
}

fn is_out_of_memory(error: &wasmtime::Error) -> bool {
    error.is::<wasmtime::OutOfMemory>() || error.downcast_ref() == Some(&Errno::NOMEM)
}

/// The size of an input, as JSON.
pub(crate) fn size_of_input(input: &impl Serialize) -> usize {
    struct Counter(usize);

    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, input).expect("inputs are JSON");
    counter.0
}
