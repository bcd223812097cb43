//! The `severity-policy` world: what blocks a wave. Times are Unix milliseconds.
//!
//! ```
//! use wave_sdk::severity::{Decision, Policy, Record, Severity};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Watched {
//!     /// Records about paths that start with this are hard.
//!     prefix: String,
//! }
//!
//! impl Policy for Watched {
//!     fn decide(&self, record: &Record, _now: u64) -> Decision {
//!         if record.artifact_refs.iter().any(|path| path.starts_with(&self.prefix)) {
//!             record.change_to(Severity::Hard, "it touches a watched path")
//!         } else {
//!             record.so_far()
//!         }
//!     }
//! }
//!
//! wave_sdk::export_severity_policy!(Watched, name = "watched");
//!
//! let record = Record { artifact_refs: vec!["db/schema.sql".into()], ..Record::default() };
//! assert!(Watched { prefix: "db/".into() }.decide(&record, 0).blocking);
//! ```

use bindings::exports::wave::severity_policy::policy::Guest;
pub use bindings::exports::wave::severity_policy::policy::{
    Decision, Priority, Record, Severity, Status,
};

use crate::{Export, Grants, Settings};

#[doc(hidden)]
#[allow(unsafe_code, missing_docs, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit/severity-policy",
        pub_export_macro: true,
        additional_derives: [PartialEq],
        additional_type_attributes: {
            "wave:severity-policy/policy@0.1.0/record": [#[derive(Default)]],
            "wave:severity-policy/policy@0.1.0/status": [#[derive(Default)]],
            "wave:severity-policy/policy@0.1.0/priority": [#[derive(Default)]],
        },
        additional_member_attributes: {
            "wave:severity-policy/policy@0.1.0/status.open": [#[default]],
            "wave:severity-policy/policy@0.1.0/priority.normal": [#[default]],
        },
        with: {
            "wave:host/log@0.1.0": crate::host::bindings::wave::host::log,
            "wave:host/workspace@0.1.0": crate::host::bindings::wave::host::workspace,
        },
    });
}

/// Decides how much each record matters.
pub trait Policy: Settings {
    /// What the policy asks to be allowed.
    const GRANTS: Grants = Grants::NONE;

    /// Judges one record. The host refuses an answer that lowers a declared critical severity.
    fn decide(&self, record: &Record, now: u64) -> Decision;

    /// Judges a batch. Override it to do some work only once, such as reading a file.
    fn decide_all(&self, records: &[Record], now: u64) -> Vec<Decision> {
        records.iter().map(|record| self.decide(record, now)).collect()
    }
}

impl Record {
    /// A decision about this record that does not change with time.
    pub fn decision(&self, severity: Severity, blocking: bool, reason: &str) -> Decision {
        let (id, reason) = (self.id.clone(), reason.into());
        Decision { id, severity, blocking, reason, ask_again_at: None }
    }

    /// What the policy before this one decided, or [the usual](Self::usual) if there is none.
    pub fn so_far(&self) -> Decision {
        self.earlier.clone().unwrap_or_else(|| self.usual())
    }

    /// Gives the record this severity, which blocks unless it is `stale` or `advisory`.
    ///
    /// A record that was declared critical stays as it is [so far](Self::so_far), since the host
    /// would refuse to lower it.
    pub fn change_to(&self, severity: Severity, reason: &str) -> Decision {
        if self.declared_severity.is_some_and(Severity::is_critical) {
            return self.so_far();
        }
        self.decision(severity, !matches!(severity, Severity::Stale | Severity::Advisory), reason)
    }

    /// What `wave`'s default policy decides: a declaration stands, and the kind settles the rest.
    pub fn usual(&self) -> Decision {
        let by_kind = self.by_kind();
        let blocking = self.declared_blocking.unwrap_or(by_kind.is_some());
        let (severity, reason) = match (self.declared_severity, by_kind) {
            (Some(declared), _) => (declared, "its author declared the severity"),
            (None, None) => (Severity::Advisory, "this kind of record only informs"),
            (None, Some(_)) if !blocking => (Severity::Advisory, "it was declared not to block"),
            (None, Some(by_kind)) => by_kind,
        };
        self.decision(severity, blocking, reason)
    }

    /// The severity of the kinds that block by default, and the reason for it.
    fn by_kind(&self) -> Option<(Severity, &'static str)> {
        Some(match (self.kind.as_str(), self.priority) {
            ("human-escalation" | "human-feedback", _) => (Severity::Hard, "it waits for a person"),
            ("request" | "clarification-request", _) => {
                (Severity::ClosureCritical, "it must be answered before the wave closes")
            }
            ("blocker", Priority::High | Priority::Urgent) => {
                (Severity::Hard, "it is a blocker of high or urgent priority")
            }
            ("blocker", _) => (Severity::Soft, "it is a blocker of low or normal priority"),
            _ => return None,
        })
    }
}

impl Severity {
    /// Whether this is `proof-critical` or `closure-critical`.
    pub fn is_critical(self) -> bool {
        matches!(self, Self::ProofCritical | Self::ClosureCritical)
    }
}

impl<T: Policy> Guest for Export<T> {
    fn decide(settings: String, now: u64, records: Vec<Record>) -> Vec<Decision> {
        let policy: T = crate::configure(&settings).unwrap_or_else(|error| panic!("{error}"));
        policy.decide_all(&records, now)
    }
}

/// Exports a [`Policy`](crate::severity::Policy) as the plugin `name`.
#[macro_export]
macro_rules! export_severity_policy {
    ($plugin:ty, name = $name:literal) => {
        $crate::__export!($plugin, $name, "severity-policy", severity, Policy);
    };
}
