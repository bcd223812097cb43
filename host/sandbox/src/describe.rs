//! Gets the manifest of a Rust plugin, whose settings schema exists only once its code has run.

use wasmtime::{Linker, Module, Store};

use crate::engine::{self, ENGINE, Ticking};
use crate::instance::classify;
use crate::limits::MemoryBudget;
use crate::{Limits, LoadError, Manifest};

/// Returns an address in its upper half, and a length in its lower.
const EXPORT: &str = "wave_manifest";

impl Manifest {
    /// Runs a core module that `wave-sdk` built with `--cfg wave_manifest`, within the limits.
    pub fn described_by(module: &[u8]) -> Result<Self, LoadError> {
        let module = Module::from_binary(&ENGINE, module)
            .map_err(|error| LoadError::Malformed(format!("{error:#}")))?;
        if module.get_export(EXPORT).is_none() {
            return Err(LoadError::NoManifest);
        }
        let json = call(&module)
            .map_err(|error| LoadError::Manifest(format!("its code {}", classify(error))))?;
        Self::parse(&json)
    }
}

fn call(module: &Module) -> wasmtime::Result<Vec<u8>> {
    let limits = Limits::default();
    let mut store = Store::new(&ENGINE, MemoryBudget(limits.memory));
    store.limiter(|memory| memory);
    store.set_fuel(limits.fuel)?;
    store.set_epoch_deadline(engine::ticks(limits.time));
    let _ticking = Ticking::start();

    let mut linker = Linker::new(&ENGINE);
    linker.define_unknown_imports_as_traps(module)?;
    let instance = linker.instantiate(&mut store, module)?;
    let place = instance.get_typed_func::<(), u64>(&mut store, EXPORT)?.call(&mut store, ())?;
    let (start, length) = ((place >> 32) as usize, place as u32 as usize);
    let memory = instance.get_memory(&mut store, "memory");
    match memory.and_then(|memory| memory.data(&store).get(start..start + length)) {
        Some(json) => Ok(json.to_vec()),
        None => wasmtime::bail!("the manifest is not in its memory"),
    }
}
