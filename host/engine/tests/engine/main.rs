//! Tests that drive [`wave_engine::next`] through whole launches, in a world of fakes.

mod scenarios;
mod simulation;
mod world;
