//! Runs an agent as a shell script, which gets the prompt on stdin and answers on stdout.

use wave_sdk::Grants;
use wave_sdk::executor::{Executor, LaunchPlan, LaunchRequest, PlainText};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Script {
    /// The script's path. A wave file sets it as `{{name}}.script`.
    script: Option<String>,
}

impl Executor for Script {
    type Session = PlainText;

    const GRANTS: Grants = Grants {
        programs: &["sh"],
        ..Grants::NONE
    };

    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
        let mut plan = LaunchPlan::new("sh");
        plan.args(&["--", self.script.as_deref().unwrap_or("agent.sh")]);
        plan.option("--model", &request.model);
        Ok(plan)
    }
}

wave_sdk::export_executor!(Script, name = "{{name}}");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_is_run() {
        let executor: Script = wave_sdk::testing::configured(r#"{"script": "a.sh"}"#);
        let plan = executor.launch(&LaunchRequest::default()).unwrap();
        assert_eq!(plan.args, ["--", "a.sh"]);
    }
}
