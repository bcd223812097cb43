//! `launch`, `init`, `why` and `demo`, from the outside.

mod agents;
mod checks;
mod crashes;
mod demo;
mod exports;
mod flags;
mod init;
mod interrupting;
mod lanes;
mod processes;
mod prompts;
mod resident;
mod retries;
pub(crate) mod scene;
pub(crate) mod stages;
mod stand_in;
mod summaries;
mod tmux;
