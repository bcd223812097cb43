//! Snapshots and exports, tried on real repositories.

mod export;
mod repo;
mod snapshot;
