//! Loads, limits and calls the WebAssembly plugins of wave.
