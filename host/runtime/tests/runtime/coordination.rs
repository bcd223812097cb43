//! Severity, routing and inboxes against the golden data, through the real plugins.

use std::path::Path;

use serde_json::{Value, json};
use wave_engine::{Coordination, InvalidRecord, Pin, PluginSet, Record, RunPlan, Tally, Time};
use wave_plan::{Lane, Wave};
use wave_runtime::{Judge, Repo};
use wave_sandbox::Digest;

fn rows(file: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/coordination").join(file);
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn list(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn parse(record: &Value) -> Result<Record, InvalidRecord> {
    Record::parse(record.as_object().unwrap(), Time::default())
}

fn plan(row: &Value) -> RunPlan {
    let pin = |name: &str| Pin {
        name: name.into(),
        digest: Digest::of(wave_plugins::component(name).unwrap()).to_string(),
        grants: json!({}),
        ..Pin::default()
    };
    let preferred_agents =
        serde_json::from_value(row["preferredAgents"].clone()).unwrap_or_default();
    let agents =
        list(&row["agents"]).iter().map(|agent| serde_json::from_value(agent.clone()).unwrap());
    RunPlan {
        lane: Lane { preferred_agents, ..Lane::default() },
        wave: Wave { agents: agents.collect(), ..Wave::default() },
        plugins: PluginSet {
            severity_policies: vec![pin(wave_plugins::DEFAULT_SEVERITY)],
            router: pin(wave_plugins::DEFAULT_ROUTER),
            ..PluginSet::default()
        },
    }
}

/// Merges the records and has the plugins judge them in one pass, against the row's `work`.
fn judge(row: &Value, records: impl IntoIterator<Item = Record>) -> Coordination {
    let is_finished =
        |work: &Value| ["done", "closed", "resolved"].iter().any(|state| work["state"] == *state);
    let count = |tally: &Tally| {
        let counts = |work: &&Value| match tally {
            Tally::Load { agent } => {
                work["agentId"] == *agent && work["source"] == "task" && !is_finished(work)
            }
            Tally::Successes { agent, capability } => {
                work["agentId"] == *agent && work["capability"] == *capability && is_finished(work)
            }
            Tally::Tasks => false,
        };
        let this_wave = list(&row["work"]).iter().filter(|work| work["wave"] == row["wave"]);
        Ok(this_wave.filter(counts).count() as u32)
    };
    let repo = Repo::at(Path::new(env!("CARGO_TARGET_TMPDIR"))).unwrap();
    let repo =
        repo.with_plugin_cache(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/wave/plugins"));
    let mut records: Vec<_> = Coordination::from_iter(records).records().cloned().collect();
    Judge::new(&repo, &plan(row)).one_pass(&mut records, &count, Time::default()).unwrap();
    records.into_iter().collect()
}

fn judge_row(row: &Value) -> Coordination {
    judge(row, list(&row["records"]).iter().map(|record| parse(record).unwrap()))
}

#[test]
fn severity_matches_the_golden_data() {
    let rows = rows("severity.jsonl");
    let complete = |(index, row): (usize, &Value)| {
        let mut record =
            json!({ "id": index.to_string(), "lane": "main", "wave": 0, "agentId": "A1" });
        record.as_object_mut().unwrap().extend(row["record"].as_object().unwrap().clone());
        parse(&record)
    };
    let parsed: Vec<_> = rows.iter().enumerate().map(complete).collect();
    let judged = judge(&Value::Null, parsed.iter().flatten().cloned());
    assert_eq!(rows.len(), 576);
    for (row, parsed) in rows.iter().zip(&parsed) {
        let found = match parsed.as_ref().map(|record| judged.get(&record.id).unwrap()) {
            Err(invalid) => json!({ "error": invalid.key }),
            Ok(record) => json!({
                "status": record.status,
                "blockerSeverity": record.blocker_severity,
                "blocking": record.blocking,
                "blocksWave": record.blocks(),
                "hardBlocker": record.blocks_hard(),
            }),
        };
        assert_eq!(found, row["expect"], "{}", row["record"]);
    }
}

#[test]
fn routing_matches_the_golden_data() {
    let rows = rows("routing.jsonl");
    assert_eq!(rows.len(), 62);
    for row in &rows {
        let found: Vec<_> =
            judge_row(row).assignments().map(|assignment| json!(assignment)).collect();
        assert_eq!(found.len(), list(&row["expect"]).len(), "{}", row["name"]);
        for (found, expected) in found.iter().zip(list(&row["expect"])) {
            for (key, value) in expected.as_object().unwrap() {
                assert_eq!(found[key], *value, "{}: {key} of {}", row["name"], found["id"]);
            }
        }
    }
}

#[test]
fn inboxes_match_the_golden_data() {
    let ids =
        |records: &[&Record]| json!(records.iter().map(|record| &record.id).collect::<Vec<_>>());
    let requests = |all: &[wave_engine::Assignment<'_>]| {
        ids(&all.iter().map(|it| it.request).collect::<Vec<_>>())
    };
    let rows = rows("inboxes.jsonl");
    assert_eq!(rows.len(), 16);
    for row in &rows {
        let coordination = judge_row(row);
        for agent in &plan(row).wave.agents {
            let inbox = coordination.inbox(agent);
            let found = json!({
                "targeted": ids(&inbox.targeted),
                "own": ids(&inbox.own),
                "clarifications": ids(&inbox.clarifications),
                "relevant": ids(&inbox.relevant),
                "assignments": requests(&inbox.assignments),
            });
            assert_eq!(found, row["expect"]["inboxes"][&agent.id], "{}: {}", row["name"], agent.id);
        }
        let summary = coordination.summary();
        let found = json!({
            "blockers": ids(&summary.blockers),
            "clarifications": ids(&summary.clarifications),
            "assignments": requests(&summary.assignments),
            "decisions": ids(&summary.decisions),
            "counts": {
                "requests": summary.open_requests,
                "blockers": summary.blockers.len(),
                "clarifications": summary.clarifications.len(),
                "humanEscalations": summary.open_escalations,
                "items": summary.open_items,
                "assignments": summary.assignments.len(),
            },
        });
        assert_eq!(found, row["expect"]["summary"], "{}", row["name"]);
    }
}
