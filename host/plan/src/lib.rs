//! Reads `wave.config.json`, the wave files and the skills into a validated [`Plan`].
//!
//! - `Config::load(root) -> Result<Config, Diagnostics>` reads the config.
//! - `config.lane(&LaneChoice { project, lane, adhoc_run_id, dry_run }) -> Result<Lane, Diagnostics>`
//!   reads nothing else. `config.layers(&choice, "plugins") -> Result<Vec<Value>, Diagnostics>`.
//! - `wave_numbers(root, &lane) -> Vec<u32>`; `local_env(root) -> Result<Vec<(String, String)>, Diagnostics>`.
//! - `load(&config, &choice, &Options { executors, selected, completed, default_executor,
//!   forced_executor, settings }) -> Result<(Plan, Diagnostics), Diagnostics>`;
//!   `diagnostics.render(colour)`.
//! - `assign_roles(&mut wave, &lane)`, `Lane::unconfigured()`, `ClosureRules::unconfigured(number)`.
//! - `manifest(root, &plan, generated_at) -> Value`;
//!   `read_matrix_levels(root, path) -> Result<BTreeMap<String, String>, Diagnostics>`.
//! - `SkillSet::new(&wave, &agent, &executor)`: `catalog()`, `bundles()`,
//!   `overlay_files(root, overlay_dir)`, `embedded_files()`.

mod model;
mod paths;

pub use model::*;
