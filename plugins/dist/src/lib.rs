//! The built first-party plugins embedded in wave.
