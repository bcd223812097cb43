//! The supervisor, tried on real processes.

mod doorbell;
mod ending;
mod lane_lock;
mod mailbox;
mod recovery;
mod running;
mod streams;
mod tmux;
mod world;
