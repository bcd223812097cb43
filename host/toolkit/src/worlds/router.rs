//! The `router` world.

use serde_json::Value;
use wave_sandbox::router::{Candidate, Input, Request};
use wave_sandbox::{Answer, Fault, Settings};

use super::{AWKWARD, Kit, Rule, as_json};
use crate::Subject;

/// As many agents as a wave may have.
const CROWD: u32 = 1000;

impl Kit for Input {
    const RULES: &[Rule<Self>] = &[];

    fn samples() -> Vec<(&'static str, Self)> {
        let departed = Request {
            preferred: vec!["departed".into()],
            current_assignee: Some("departed".into()),
            ..request("capability:db", 3)
        };
        let awkward = Request {
            summary: AWKWARD.into(),
            artifact_refs: vec![String::new(), "/".into(), AWKWARD.into()],
            ..request(AWKWARD, 3)
        };
        let requests = [
            ("a request for a capability", request("capability:db", 3)),
            ("a capability that nobody has", request("capability:sailing", 3)),
            ("a request for an agent", request("agent:A2", 3)),
            ("an agent that is not in the wave", request("agent:Z9", 3)),
            ("a preferred agent that is not in the wave", departed),
            ("an empty request with no candidates", Request::default()),
            ("awkward text", awkward),
            ("the largest wave", request("capability:db", CROWD)),
        ];
        requests.map(|(name, request)| (name, Self { request, ..Self::default() })).into()
    }

    fn settings(&mut self) -> &mut Settings {
        &mut self.settings
    }

    fn complete(&mut self) -> Result<(), String> {
        let capabilities = self.request.candidates.iter_mut().flat_map(|it| &mut it.capabilities);
        capabilities.for_each(|name| *name = name.trim().to_lowercase());
        Ok(())
    }

    fn ask(&self, subject: &Subject) -> Result<Answer<Value>, Fault> {
        subject.plugin.route(self, &subject.access).map(as_json)
    }
}

fn request(target: &str, agents: u32) -> Request {
    let candidate = |number| Candidate {
        id: format!("A{number}"),
        capabilities: vec![if number % 2 == 1 { "db" } else { "docs" }.into()],
        successes: 0,
        load: number % 3,
        attributes: vec![
            ("role".into(), "implementation".into()),
            ("owns".into(), format!("src/part{number}/")),
        ],
    };
    Request {
        id: "request-1".into(),
        target: target.into(),
        author: "A2".into(),
        summary: "Add an index on the events table".into(),
        artifact_refs: vec!["src/part1/schema.sql".into()],
        candidates: (1..=agents).map(candidate).collect(),
        ..Request::default()
    }
}
