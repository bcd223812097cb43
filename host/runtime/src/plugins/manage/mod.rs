//! Changing the pins. Each command works on a draft, and saves it only when all of it has passed.

mod accept;
mod add;
mod list;
mod publish;
mod remove;
mod sync;

pub use add::AddRequest;
use anyhow::{Context, Result, anyhow};
pub use list::{Listed, list};
pub use publish::publish;
use serde::Serialize;
pub use sync::Verified;
use wave_plan::{CONFIG_FILE, Config, Diagnostics};
use wave_registry::{Edit, LOCK_FILE, Locked, Pins, Source, Store, Wanted};
use wave_sandbox::{Grants, Manifest};

use crate::Repo;

/// Whose pins are changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shelf {
    /// The repository's, in `wave.config.json` and `wave.lock`.
    Repository,
    /// The user's own, which serve all their repositories.
    Installed,
}

/// The person who runs the command.
pub trait Operator {
    /// Shows what is about to be trusted, and fails unless they agree.
    fn approve(&self, approval: &Approval<'_>) -> Result<()>;
    /// Shows what they are waiting for.
    fn show(&self, activity: Activity<'_>);
}

impl dyn Operator + '_ {
    fn during<T>(&self, activity: Activity<'_>, work: impl FnOnce() -> T) -> T {
        self.show(activity);
        let result = work();
        self.show(Activity::Idle);
        result
    }
}

/// Work that may take a while.
#[derive(Clone, Copy, Debug)]
pub enum Activity<'a> {
    /// A source is being asked.
    Contacting(&'a Source),
    /// So many bytes have arrived, perhaps of a known total.
    Downloading(u64, Option<u64>),
    /// The plugin of this name is being turned into native code.
    Compiling(&'a str),
    /// The last one has ended.
    Idle,
}

/// A build that needs someone's agreement.
#[derive(Clone, Debug)]
pub struct Approval<'a> {
    /// What it says about itself.
    pub manifest: &'a Manifest,
    /// What would be locked.
    pub locked: &'a Locked,
    /// The build from the same source that it would replace.
    pub earlier: Option<&'a Locked>,
    /// The grants that have not been approved before.
    pub new_grants: &'a Grants,
    /// Who signed it.
    pub signer: Option<String>,
}

/// What a command did about one plugin.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// The plugin.
    pub name: String,
    /// Its entry in the lockfile before.
    pub before: Option<Locked>,
    /// Its entry now.
    pub after: Option<Locked>,
    /// What it is allowed now.
    pub granted: Grants,
    /// Whether that entry is new to this machine.
    pub newly_synced: bool,
}

/// One command's access to a shelf of pins.
pub struct Manager<'a> {
    repo: &'a Repo,
    operator: &'a dyn Operator,
    shelf: Shelf,
    store: Store,
    saved: Config,
    edit: Edit,
}

impl<'a> Manager<'a> {
    /// Waits for any other command that is changing this shelf.
    pub fn open(repo: &'a Repo, shelf: Shelf, operator: &'a dyn Operator) -> Result<Self> {
        let store = Store::for_user()?;
        let root = match shelf {
            Shelf::Repository => {
                [CONFIG_FILE, LOCK_FILE].iter().try_for_each(|it| repo.writable(it).map(drop))?;
                repo.root().to_owned()
            }
            Shelf::Installed => store.installed(),
        };
        let saved = Config::load(&root)?;
        // The config's own diagnostics say more about bad JSON than the editor would.
        saved.levels()?;
        Ok(Self { repo, operator, shelf, store, saved, edit: Edit::open(&root)? })
    }

    /// The config as it is to be.
    fn config(&self) -> Config {
        self.saved.with_text(&self.edit.config_text())
    }

    fn pins(&self) -> Result<Pins> {
        Ok(Pins::read(&self.config())?)
    }

    fn wanted(&self, name: &str) -> Result<Wanted> {
        let mut wanted = self.pins()?.wanted;
        wanted.remove(name).ok_or_else(|| {
            let hint = match wanted.is_empty() {
                true => "`wave plugin list` shows what there is".into(),
                false => wave_plan::suggest(name, wanted.keys()),
            };
            let held = if self.shelf == Shelf::Installed { "installed" } else { "pinned here" };
            anyhow!("no plugin `{name}` is {held}; {hint}")
        })
    }

    /// A command line that works on this shelf.
    fn command(&self, words: &str) -> String {
        let flag = if self.shelf == Shelf::Installed { " --installed" } else { "" };
        format!("`wave plugin {words}{flag}`")
    }

    fn on_progress(&self) -> impl Fn(u64, Option<u64>) {
        |arrived, total| self.operator.show(Activity::Downloading(arrived, total))
    }

    fn save<T>(self, outcome: T) -> Result<T> {
        self.edit.save().context("nothing was changed").map(|()| outcome)
    }
}

/// Puts the plugin's name before an error that does not start with it.
fn naming<T>(name: &str, result: Result<T>) -> Result<T> {
    let plugin = format!("plugin {name}");
    result.map_err(|error| {
        let is_named = error.is::<Diagnostics>() || error.to_string().starts_with(&plugin);
        if is_named { error } else { error.context(plugin) }
    })
}
