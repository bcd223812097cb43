//! Scaffolds, builds, tests and measures plugins for wave.
