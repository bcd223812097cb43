//! The process's one wasmtime engine, and the clock that interrupts slow calls.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::{Config, Engine};

const TICK: Duration = Duration::from_millis(100);

pub(crate) static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut config = Config::new();
    config.consume_fuel(true).epoch_interruption(true);
    // The same input must give the same answer on every machine.
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    // Faults carry no backtrace, and what one needs would make cached code larger to load.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false);
    Engine::new(&config).expect("the engine's settings are valid")
});

static CALLS_RUNNING: AtomicUsize = AtomicUsize::new(0);

static CLOCK: LazyLock<Thread> = LazyLock::new(|| {
    let clock = thread::Builder::new().name("plugin-clock".into()).spawn(|| {
        loop {
            while CALLS_RUNNING.load(Ordering::SeqCst) == 0 {
                thread::park();
            }
            thread::sleep(TICK);
            ENGINE.increment_epoch();
        }
    });
    clock.expect("a thread can be started").thread().clone()
});

/// The epochs that must pass before a call has had at least `time`.
pub(crate) fn ticks(time: Duration) -> u64 {
    time.div_duration_f32(TICK).ceil() as u64 + 1
}

/// Keeps the clock ticking for as long as it lives. With none alive, the clock costs no CPU.
pub(crate) struct Ticking(());

impl Ticking {
    pub(crate) fn start() -> Self {
        CALLS_RUNNING.fetch_add(1, Ordering::SeqCst);
        CLOCK.unpark();
        Self(())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        CALLS_RUNNING.fetch_sub(1, Ordering::SeqCst);
    }
}
