//! Routes as `wave` does, and gives what nobody can take to a fallback agent.

use wave_sdk::router::{Assignment, Request, Router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Fallback {
    /// The agent's id. Unless it is set, the least busy agent is chosen.
    agent: Option<String>,
}

impl Router for Fallback {
    fn route(&self, request: &Request) -> Assignment {
        let usual = request.usual();
        let named = self.agent.as_deref().and_then(|id| request.candidate(id));
        match named.or(request.candidates.iter().min_by_key(|agent| agent.load)) {
            Some(agent) if usual.assignee.is_none() => {
                Assignment::to(agent, "fallback", "Nobody else can take it.")
            }
            _ => usual,
        }
    }
}

wave_sdk::export_router!(Fallback, name = "{{name}}");

#[cfg(test)]
mod tests {
    use super::*;
    use wave_sdk::router::Candidate;

    #[test]
    fn the_named_agent_takes_what_nobody_can() {
        let router: Fallback = wave_sdk::testing::configured(r#"{"agent": "A2"}"#);
        let agent = |id: &str| Candidate {
            id: id.into(),
            ..Candidate::default()
        };
        let request = Request {
            target: "capability:db".into(),
            candidates: vec![agent("A1"), agent("A2")],
            ..Request::default()
        };
        assert_eq!(router.route(&request).assignee.unwrap(), "A2");
    }
}
