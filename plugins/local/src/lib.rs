//! Stands in for an agent, so that a plan can be tried from end to end without a model.
//!
//! It writes a placeholder for each missing deliverable and report, and claims success in its
//! role's markers. It does none of the work, so any check that tests the work still fails.

mod markers;

use schemars::JsonSchema;
use serde::Deserialize;
use wave_sdk::Grants;
use wave_sdk::executor::{Executor, LaunchPlan, LaunchRequest, Limits, PlainText, Stdin};

/// Takes the placeholder text, what to print, and the paths. All are data, and none is evaluated.
/// `command -p` finds `mkdir` whatever `PATH` holds.
const SCRIPT: &str = concat!(
    r#"set -eC; text=$1 said=$2; shift 2; for path do "#,
    r#"if [ -e "$path" ] || [ -L "$path" ]; then continue; fi; "#,
    r#"[ -d "${path%/*}/" ] || command -p mkdir -p -- "${path%/*}"; "#,
    r#"[ -d "$path" ] || printf '%s\n' "$text" >"$path"; "#,
    r#"done; printf '%s\n' "$said""#,
);

#[derive(Deserialize, JsonSchema)]
struct Local {}

impl Executor for Local {
    type Session = PlainText;

    const GRANTS: Grants = Grants { programs: &["sh"], ..Grants::NONE };

    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
        let agent = &request.agent;
        let placeholder = format!("Placeholder written by wave's local executor for {}.", agent.id);
        let mut plan = LaunchPlan::new("sh");
        plan.args(&["-c", SCRIPT, "wave-local", &placeholder, &markers::passing(agent).join("\n")]);
        let paths = agent.deliverables.iter().chain(&agent.report_path);
        // The script takes a path's folder to be what is before its last slash.
        plan.args.extend(paths.map(|path| match path.contains('/') {
            true => path.clone(),
            false => format!("./{path}"),
        }));
        plan.stdin = Stdin::Closed;
        plan.retry_rate_limits = false;
        plan.limits =
            Limits::unset("not-applicable", "No model runs, so turn limits do not apply.");
        Ok(plan)
    }
}

wave_sdk::export_executor!(Local, name = "local");
