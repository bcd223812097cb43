//! What one call may consume.

use std::time::Duration;

use wasmtime::ResourceLimiter;

use crate::Cause;

/// The largest component that loads.
pub const MAX_COMPONENT_BYTES: usize = 64 << 20;
/// The longest line of agent output that is decoded. Longer ones are skipped with a warning.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// The most that a plugin may read from the workspace in one call.
pub const MAX_READ_BYTES: usize = 4 << 20;

/// The limits of each call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Fuel for any call. A unit is about one instruction.
    pub fuel: u64,
    /// More fuel for each byte of input, files that the plugin reads included.
    pub fuel_per_byte: u64,
    /// The bytes of memory that an instance may have.
    pub memory: usize,
    /// The bytes that a call may return, on top of four times its input.
    pub output: usize,
    /// Ends calls that are slow without using much fuel.
    pub time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 200_000_000,
            // A JavaScript plugin spends about 2,000 on each byte of a list of candidates.
            fuel_per_byte: 10_000,
            memory: 256 << 20,
            output: 16 << 20,
            time: Duration::from_secs(30),
        }
    }
}

impl Limits {
    pub(crate) fn fuel_for(&self, input_bytes: usize) -> u64 {
        self.fuel.saturating_add(self.fuel_per_byte.saturating_mul(input_bytes as u64))
    }

    pub(crate) fn output_for(&self, input_bytes: usize) -> usize {
        self.output.saturating_add(input_bytes.saturating_mul(4))
    }
}

/// The bytes that an instance has left, shared by all of its memories and tables.
pub(crate) struct MemoryBudget(pub(crate) usize);

impl MemoryBudget {
    /// Fails the call instead of the allocation, so that the fault has the right name.
    fn take(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.0 = self.0.checked_sub(bytes).ok_or(Cause::Memory)?;
        Ok(true)
    }
}

impl ResourceLimiter for MemoryBudget {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.take(to.saturating_sub(from))
    }

    fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.take(to.saturating_sub(from).saturating_mul(size_of::<usize>()))
    }

    /// Each memory reserves gigabytes of address space, however little of it is used.
    fn memories(&self) -> usize {
        16
    }
}
