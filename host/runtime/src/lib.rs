//! The run loop, prompts and views of wave, behind one API.

pub mod transcript;
