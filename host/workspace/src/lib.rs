//! The git operations of wave.
