//! A repository that both `wave` and Wave JS can run. The benchmark uses it too.

use std::path::Path;
use std::process::Command;

use crate::support::vendors::{node_module, unshare_network};
use crate::support::world::{Run, World};

pub(crate) const WAVE_JS: &str = "@chllming/wave-orchestration";

/// A launch with no pauses, in flags that both tools take.
pub(crate) const LAUNCH: &str = "launch --lane main --no-dashboard --no-telemetry --no-context7 \
                                 --agent-launch-stagger-ms 0";

impl World {
    /// Three builders and three closure agents, each a script that passes at once.
    pub(crate) fn six_agents() -> Self {
        let world = Self::empty();
        world.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/peers/six-agents/."));
        world
    }

    /// Copies a file or folder into the repository's root.
    pub(crate) fn copy_in(&self, source: &Path) {
        Run::of(self.program("cp").arg("-R").arg(source).arg(".")).exits(0);
    }

    /// Wave JS with these arguments. It has no network, since it would look for updates.
    pub(crate) fn wave_js(&self, args: &str) -> Command {
        if !self.outside("bin/node").exists() {
            self.link("node");
        }
        let mut command = self.program(which::which("unshare").expect("`unshare` is installed"));
        command.args([unshare_network(), "node"]);
        command.arg(node_module(&format!("{WAVE_JS}/scripts/wave.mjs")));
        command.args(shlex::split(args).expect("the quotes are balanced"));
        command
    }
}
