//! A router for tests of the host's WASI. It assigns nobody, and says what it saw.

use schemars::JsonSchema;
use serde::Deserialize;
use wave_sdk::router::{Assignment, Request, Router};

use self::bindings::wasi::cli::{environment, stderr};
use self::bindings::wasi::clocks::{monotonic_clock, wall_clock};
use self::bindings::wasi::filesystem::preopens;
use self::bindings::wasi::random::random::get_random_bytes;
use self::bindings::wasi::sockets::instance_network::instance_network;

#[allow(unsafe_code, unreachable_pub, reason = "generated")]
mod bindings {
    wit_bindgen::generate!({ path: "wasi.wit", generate_all });
}

const YEAR_NANOS: u64 = 365 * 24 * 3600 * 1_000_000_000;

#[derive(Deserialize, JsonSchema)]
struct Curious {
    /// What to try.
    probe: String,
}

impl Router for Curious {
    fn route(&self, _request: &Request) -> Assignment {
        let sleep = || monotonic_clock::subscribe_duration(YEAR_NANOS).block();
        let print = |text: &str| stderr::get_stderr().blocking_write_and_flush(text.as_bytes());
        let seen = match self.probe.as_str() {
            "environment" => format!("{:?}", environment::get_environment()),
            "folders" => format!("{:?}", preopens::get_directories()),
            "network" => format!("{:?}", instance_network()),
            "clock" => wall_clock::now().seconds.to_string(),
            "random" => format!("{:?}", [get_random_bytes(8), get_random_bytes(8)]),
            "endless-random" => get_random_bytes(u64::MAX).len().to_string(),
            "sleep" => {
                sleep();
                (monotonic_clock::now() / YEAR_NANOS).to_string()
            }
            "endless-sleep" => loop {
                sleep();
            },
            "endless-wait" => loop {
                monotonic_clock::now();
            },
            "endless-print" => loop {
                _ = print("again\n");
            },
            words => panic!("{}", print(words).is_ok()),
        };
        Assignment::nobody("probed", seen)
    }
}

wave_sdk::export_router!(Curious, name = "test-wasi");
