//! Builds launch plans.

use super::{
    Budget, Confinement, EnvValue, EnvVar, LaunchPlan, LaunchRequest, Limits, LogFormat,
    OverlayFile, Stdin,
};

impl LaunchPlan {
    /// Starts `program` unconfined, with the prompt on stdin, a raw log, and rate limits retried.
    pub fn new(program: &str) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            env: Vec::new(),
            files: Vec::new(),
            stdin: Stdin::Prompt,
            limits: Limits::default(),
            retry_rate_limits: true,
            confinement: Confinement::Unconfined,
            log_format: LogFormat::Raw,
            handover: String::new(),
        }
    }

    /// Adds these arguments.
    pub fn args(&mut self, args: &[&str]) -> &mut Self {
        self.args.extend(args.iter().map(|&arg| arg.into()));
        self
    }

    /// Adds `flag` if `on`.
    pub fn flag(&mut self, flag: &str, on: bool) -> &mut Self {
        if on { self.args(&[flag]) } else { self }
    }

    /// Adds `flag <value>` for each value of a list or an `Option`.
    pub fn option(&mut self, flag: &str, values: impl IntoIterator<Item: ToString>) -> &mut Self {
        for value in values {
            self.args(&[flag, &value.to_string()]);
        }
        self
    }

    /// Sets an environment variable.
    pub fn env(&mut self, name: &str, value: &str) -> &mut Self {
        self.env.push(EnvVar { name: name.into(), value: EnvValue::Literal(value.into()) });
        self
    }

    /// Adds a file to the overlay folder, and returns the absolute path that it will have.
    pub fn file(&mut self, request: &LaunchRequest, name: &str, content: String) -> String {
        self.files.push(OverlayFile { path: name.into(), content });
        format!("{}/{name}", request.overlay_dir)
    }
}

impl Limits {
    /// The limits of a runtime whose turns are capped by the setting named `source`.
    pub fn from_setting(source: &str, turns: Option<u32>, budget: Budget) -> Self {
        let advisory = budget.turns.filter(|_| turns.is_none()).map(|turns| {
            format!("budget.turns ({turns}) is advisory; set {source} to pass a limit on.")
        });
        Self {
            known_turn_limit: turns,
            turn_limit_source: turns.map(|_| source.into()),
            notes: advisory.into_iter().collect(),
        }
    }

    /// The limits of a runtime whose turns cannot be capped, with a word and a sentence on why.
    pub fn unset(source: &str, note: &str) -> Self {
        let (turn_limit_source, notes) = (Some(source.into()), vec![note.into()]);
        Self { known_turn_limit: None, turn_limit_source, notes }
    }
}
