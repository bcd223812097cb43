use std::time::Duration;

use serde_json::{Value, json};
use wave_nomad::BatchJob;

use crate::stand_in::serve;

fn job() -> BatchJob {
    BatchJob {
        id: "j1".into(),
        name: "A job".into(),
        datacenters: Vec::new(),
        driver: "docker".into(),
        image: Some("tools:1".into()),
        command: "make".into(),
        args: vec!["all".into()],
        cpu_mhz: 700,
        memory_mb: 900,
        kill_grace: Duration::from_secs(2),
    }
}

#[test]
fn the_secret_is_stored_first_and_stays_out_of_the_job() {
    let scope = [("NOMAD_TOKEN", "t0"), ("NOMAD_NAMESPACE", "a&b"), ("NOMAD_REGION", "eu")];
    let (client, asked) = serve(&scope, &[(200, "{}"), (200, "{}")]);
    client.submit(&job(), "hush").unwrap();

    let [variable, register] = [(); 2].map(|()| asked.recv().unwrap());
    assert_eq!(variable.line, "PUT /v1/var/nomad/jobs/j1?namespace=a%26b&region=eu");
    assert_eq!(variable.body, r#"{"Items":{"secret":"hush"}}"#);
    assert_eq!(register.line, "POST /v1/jobs?namespace=a%26b&region=eu");
    assert!(register.headers.contains("x-nomad-token: t0"));
    assert!(!register.body.contains("hush"));

    let body: Value = serde_json::from_str(&register.body).unwrap();
    assert_eq!((&body["EnforceIndex"], &body["JobModifyIndex"]), (&json!(true), &json!(0)));
    assert_eq!(body["Job"]["Datacenters"], json!(["*"]));
    let task = &body["Job"]["TaskGroups"][0]["Tasks"][0];
    assert_eq!(task["Config"], json!({"command": "make", "args": ["all"], "image": "tools:1"}));
    assert_eq!(task["Resources"], json!({"CPU": 700, "MemoryMB": 900}));
}

#[test]
fn a_job_that_exists_counts_as_submitted() {
    let exists = "Enforcing job modify index 0: job already exists";
    let (client, _) = serve(&[], &[(200, "{}"), (500, exists)]);
    client.submit(&job(), "hush").unwrap();
}

#[test]
fn a_failure_names_its_cause() {
    let cases: &[(&[(u16, &str)], &str)] = &[
        (
            &[(403, "Permission denied")],
            "variable: Permission denied (HTTP 403); check NOMAD_TOKEN, its policy and the namespace",
        ),
        (&[(200, "{}"), (500, "1 error:\n\t* no cpu\n")], "the job: 1 error: * no cpu (HTTP 500)"),
        (&[(200, "<html>")], "does not answer as Nomad does"),
    ];
    for (replies, expected) in cases {
        let error = serve(&[], replies).0.submit(&job(), "hush").unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_secret_is_deleted_even_if_the_job_cannot_be() {
    let (client, asked) = serve(&[], &[(500, "No cluster leader"), (204, "")]);
    assert!(client.remove("j1").unwrap_err().to_string().contains("No cluster leader"));
    let lines: Vec<_> = asked.iter().map(|it| it.line).collect();
    assert_eq!(lines, ["DELETE /v1/job/j1?purge=true", "DELETE /v1/var/nomad/jobs/j1?"]);
}
