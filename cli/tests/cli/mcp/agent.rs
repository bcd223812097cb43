//! The tools of a launched agent, whose server has none of the agent's variables.

use serde_json::{Value, json};

use super::client::{Client, SERVE};
use super::protocol::assert_plain_and_described;
use crate::launching::scene::{Background, CONTRACT, Scene, assert_has};

const PROOF: &str = "[wave-proof] completion=contract durability=none proof=unit state=met";

fn launch(config: Value, sections: &str) -> (Scene, Background, Client) {
    let scene = Scene::solo(SERVE, sections);
    scene.configure(config);
    scene.commit_everything();
    Client::lay_pipes(&scene);
    let launcher = scene.start_launch("--max-retries-per-wave 0");
    let client = Client::of_agent(&scene);
    (scene, launcher, client)
}

#[test]
fn it_never_gets_the_operator_s_tools_in_the_checkout_or_in_a_worktree() {
    for isolation in ["shared", "worktree"] {
        let (scene, launcher, mut client) = launch(json!({"isolation": isolation}), "");
        assert_eq!(client.tool_names(), "inbox? post ask claim propose");
        assert_eq!(client.tool_names().replace('?', ""), wave_runtime::MCP_TOOLS.join(" "));
        assert_plain_and_described(&client.tools());
        let id = client.call("ask", json!({"question": "May I?", "blocking": false}))["id"].take();
        client.refuses("answer", json!({"id": id, "response": "yes"}), "only the operator");
        client.refuses("submit", json!({}), "only the operator");
        let forged = json!({"kind": "decision", "summary": "x", "agent": "operator"});
        client.refuses("post", forged, "'agent' was unexpected");
        client.hang_up();
        launcher.finish().exits(0);
        assert_eq!(scene.wave("feedback list --json").json()[0]["status"], "pending");
        assert_eq!(scene.wave("status --json").json(), json!([]));
        scene.wave("log").says("mcp submit");
    }
}

#[test]
fn it_posts_reads_and_asks_in_its_own_name() {
    let (scene, launcher, mut client) = launch(json!({}), "");
    let post = json!({"kind": "decision", "summary": "Use `port` 80", "priority": "high", "artifacts": ["A1/x"]});
    let posted = client.call("post", post);
    let shown = scene.wave("coord show --json").json();
    assert_eq!(shown["byId"][posted["id"].as_str().unwrap()], posted);
    assert_eq!((&posted["agentId"], &posted["priority"]), (&json!("A1"), &json!("high")));
    client.refuses("post", json!({"kind": "decision", "summary": " "}), "must not be empty");

    scene.wave("coord post --kind request --id r --target A1 --summary 'Mind the gap' --blocking false").exits(0);
    assert_has(client.call("inbox", json!({}))["inbox"].as_str().unwrap(), &["Mind the gap"]);
    client.refuses("post", json!({"kind": "request", "id": "r", "summary": "x"}), "not by A1");
    scene.wave("coord act resolve --id r").exits(0);

    let asking = client.begin("ask", json!({"question": "Which port?", "waitSeconds": 50}));
    let mut operator = Client::of_operator(&scene);
    let mut question = Value::Null;
    crate::launching::scene::wait_until("the question", || {
        question = operator.call("questions", json!({}))["questions"][0].clone();
        !question.is_null()
    });
    assert_eq!(question["agentId"], "A1");
    operator.call("answer", json!({"id": question["id"], "response": "8080"}));
    assert_eq!(client.result(asking)["response"]["text"], "8080");
    client.hang_up();
    launcher.finish().exits(0);
}

#[test]
fn its_claims_close_the_wave_and_one_wrong_marker_records_none() {
    for (delta, is_taken) in [("none", true), ("plenty", false)] {
        let (_scene, launcher, mut client) = launch(json!({}), CONTRACT);
        let claim = json!({"markers": [PROOF, format!("[wave-doc-delta] state={delta}")]});
        if is_taken {
            assert_eq!(client.call("claim", claim)["recorded"][0], PROOF);
        } else {
            client.refuses("claim", claim, "shared-plan");
            client.refuses("claim", json!({"markers": [format!("{PROOF}\nmore")]}), "one line");
            client.call("claim", json!({"markers": ["[wave-doc-delta] state=none"]}));
        }
        client.hang_up();
        let end = launcher.finish();
        assert_eq!(end.code == Some(0), is_taken, "{end:?}");
    }
}

#[test]
fn it_proposes_within_the_floor_and_the_quota() {
    let (_scene, launcher, mut client) =
        launch(json!({"memory": {"proposals": {"quotaPerWave": 1}}}), "");
    let learning = |subject: &str, confidence: f64| {
        json!({"type": "convention", "subject": subject, "insight": "Sort first", "evidence": "Seen twice",
            "confidence": confidence, "filePaths": ["A1/a", "A1/b"]})
    };
    client.refuses("propose", learning("order", 0.01), "confidence is under");
    client.refuses("propose", learning("two\nlines", 0.9), "subject");
    assert_eq!(client.call("propose", learning("order", 0.9))["position"], "1/1");
    client.refuses("propose", learning("more", 0.9), "quota of 1");
    client.hang_up();
    launcher.finish().exits(0);
}
