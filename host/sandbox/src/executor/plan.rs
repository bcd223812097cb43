//! An executor's plan for a launch, and the host's check of it.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

use super::Input;
use crate::fault::require;
use crate::grants::{Permissions, descending};
use crate::instance::size_of_input;
use crate::settings::without_nulls;
use crate::wire::{enums, records, variants};
use crate::{Access, Answer, Cause, Fault, Plugin, World};

records! {
    /// How to start an agent.
    pub struct LaunchPlan {
        /// A granted program, to be started directly.
        pub program: String,
        /// Its arguments, without the program.
        pub args: Vec<String>,
        /// Additions to the launcher's environment.
        pub env: Vec<EnvVar>,
        /// Files to write first; see [`write_files`](Self::write_files).
        pub files: Vec<OverlayFile>,
        /// What it reads.
        pub stdin: Stdin,
        /// Its ceilings.
        pub limits: Limits,
        /// Whether a rate limit is waited out and tried again.
        pub retry_rate_limits as "retry-rate-limits": bool,
        /// What confines it.
        pub confinement: Confinement,
        /// How its log is written.
        pub log_format as "log-format": LogFormat,
        /// To be passed to [`Plugin::session`].
        pub handover: String,
    }

    /// A variable to set.
    pub struct EnvVar {
        /// Neither `PATH` nor one of the host's `WAVE_*`.
        pub name: String,
        /// Its value.
        pub value: EnvValue,
    }

    /// A file to write before the program starts.
    pub struct OverlayFile {
        /// A relative path inside the overlay folder.
        pub path: String,
        /// Its text, which may hold secrets from the user's settings.
        pub content: String,
    }

    /// What is known about the runtime's own ceilings.
    pub struct Limits {
        /// The turn limit that the plan sets.
        pub known_turn_limit as "known-turn-limit": Option<u32>,
        /// The setting that it comes from, or why there is none.
        pub turn_limit_source as "turn-limit-source": Option<String>,
        /// Anything the user should know about this launch.
        pub notes: Vec<String>,
    }
}

variants! {
    /// Where an environment variable gets its value.
    pub enum EnvValue {
        /// This text.
        Literal(String) as "literal",
        /// The launcher's variable of this name.
        Variable(String) as "variable",
    }

    /// What the program reads.
    #[derive(Default)]
    pub enum Stdin {
        /// The prompt, and then the end of input.
        #[default]
        Prompt as "prompt",
        /// Nothing.
        Closed as "closed",
        /// These bytes, then whatever the session sends, until it closes the input.
        Open(Vec<u8>) as "open",
        /// The one of the plan's files that has this path, such as a reworded prompt.
        File(String) as "file",
    }
}

impl Default for EnvValue {
    fn default() -> Self {
        Self::Literal(String::new())
    }
}

enums! {
    /// What keeps the agent from doing as it likes.
    pub enum Confinement {
        /// Nothing.
        #[default]
        Unconfined as "unconfined",
        /// The runtime's own rules about tools.
        ToolPermissions as "tool-permissions",
        /// The operating system allows writes to named folders only.
        WorkspaceWrite as "workspace-write",
        /// The operating system allows no writes.
        ReadOnly as "read-only",
    }

    /// How the agent's `.log` is written.
    pub enum LogFormat {
        /// The program's lines, as printed.
        #[default]
        Raw as "raw",
        /// The events, as readable text.
        Text as "text",
    }
}

impl Plugin {
    /// Asks an executor how to start an agent. Nothing is written or started.
    pub fn launch(&self, input: &Input, access: &Access) -> Result<Answer<LaunchPlan>, Fault> {
        let ask = || {
            let permissions = self.permissions(access, &input.settings);
            let mut instance = self.instantiate(World::Executor, permissions.clone())?;
            let params = (without_nulls(&input.settings).to_string(), &input.request);
            let Answer::<LaunchPlan> { value: plan, mut reads, cost } =
                instance.attempt("launch", params, size_of_input(input))?;
            plan.check(&permissions)?;
            reads.iter_mut().for_each(|read| read.text = None);
            Ok(Answer { value: plan, reads, cost })
        };
        ask().map_err(|cause| self.fault(cause))
    }
}

impl LaunchPlan {
    /// The file that [`Stdin::File`] names.
    pub fn stdin_file(&self) -> Option<&OverlayFile> {
        self.files.iter().find(|file| matches!(&self.stdin, Stdin::File(it) if *it == file.path))
    }

    /// Writes the plan's files for this user alone, and follows no link out of `overlay_dir`.
    pub fn write_files(&self, overlay_dir: &Path) -> io::Result<()> {
        fs::create_dir_all(overlay_dir)?;
        let dir = Dir::open_ambient_dir(overlay_dir, ambient_authority())?;
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true).mode(0o600);
        for OverlayFile { path, content } in &self.files {
            if let Some((parent, _)) = path.rsplit_once('/') {
                dir.create_dir_all(parent)?;
            }
            io::Write::write_all(&mut dir.open_with(path, &options)?, content.as_bytes())?;
        }
        Ok(())
    }

    fn check(&self, permissions: &Permissions) -> Result<(), Cause> {
        require!(!self.program.is_empty(), "the program has no name");
        permissions.run(&self.program)?;
        for word in self.args.iter().chain([&self.program]) {
            require!(!word.contains('\0'), "the command line holds a NUL");
        }
        self.env.iter().try_for_each(|variable| variable.check(permissions))?;
        let mut seen = HashSet::new();
        for OverlayFile { path, .. } in &self.files {
            let inside = descending(Path::new(path)).filter(|path| path.file_name().is_some());
            require!(inside.is_some(), "the file `{path}` is not inside the attempt's folder");
            require!(!path.contains('\0') && !path.ends_with('/'), "`{path}` is not a file name");
            require!(seen.insert(inside), "the file `{path}` is listed twice");
        }
        if let Stdin::File(path) = &self.stdin {
            require!(
                self.stdin_file().is_some(),
                "stdin is `{path}`, which is not one of its files"
            );
        }
        Ok(())
    }
}

impl EnvVar {
    fn check(&self, permissions: &Permissions) -> Result<(), Cause> {
        let name = &self.name;
        require!(
            !name.is_empty() && !name.contains(['=', '\0']),
            "`{name}` is not a variable name"
        );
        // They say which `wave` the agent calls, and who it is.
        require!(name != "PATH" && !name.starts_with("WAVE_"), "only the host sets `{name}`");
        match &self.value {
            EnvValue::Variable(source) => permissions.refer_to(source),
            EnvValue::Literal(text) => {
                require!(!text.contains('\0'), "the value of `{name}` holds a NUL");
                Ok(())
            }
        }
    }
}
