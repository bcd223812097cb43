//! What a plugin can ask of `wave`.

#[allow(unsafe_code, unreachable_pub, missing_docs, reason = "generated")]
#[cfg_attr(not(target_family = "wasm"), allow(dead_code, reason = "there is no host to call"))]
pub(crate) mod bindings {
    wit_bindgen::generate!({
        path: "wit/host",
        inline: "
            package wave:sdk;
            world imports {
                import wave:host/log@0.1.0;
                import wave:host/workspace@0.1.0;
            }
        ",
        generate_all,
    });
}

/// Sends a panic's message to the host, which would otherwise see only a trap.
pub(crate) fn report_panics() {
    #[cfg(target_family = "wasm")]
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("panicked");
        let place = panic.location().map(|at| format!(" (at {}:{})", at.file(), at.line()));
        bindings::wave::host::log::abort(&format!("{message}{}", place.unwrap_or_default()));
    }));
}

/// Messages for the person running `wave`. Natively, they go to stderr.
pub mod log {
    use super::bindings::wave::host::log::{self, Level};

    /// Says something that helps to debug the plugin.
    pub fn debug(message: &str) {
        write(Level::Debug, message);
    }

    /// Says what the plugin is doing.
    pub fn info(message: &str) {
        write(Level::Info, message);
    }

    /// Says something that the user should act on.
    pub fn warn(message: &str) {
        write(Level::Warn, message);
    }

    fn write(level: Level, message: &str) {
        if cfg!(target_family = "wasm") {
            log::write(level, message);
        } else {
            eprintln!("{level:?}: {message}");
        }
    }
}

/// Files of the repository. Natively, they are those of `testing::with_files`.
pub mod workspace {
    pub use super::bindings::wave::host::workspace::ReadError;

    /// Reads a text file, by its path from the workspace root.
    ///
    /// A path outside the plugin's [`Grants`](crate::Grants) ends the call as a failure.
    pub fn read(path: &str) -> Result<String, ReadError> {
        #[cfg(target_family = "wasm")]
        return super::bindings::wave::host::workspace::read(path);
        #[cfg(not(target_family = "wasm"))]
        return crate::testing::read(path);
    }
}
