//! The git operations, tried on real repositories.

mod capture;
mod commit;
mod diff;
mod export;
mod forward;
mod index;
mod landing;
mod repo;
mod repository;
mod settings;
mod snapshot;
mod transfer;
mod worktree;
