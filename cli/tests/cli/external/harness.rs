//! The SWE-bench Pro harness, with scripted agents and a stand-in for the official script.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::bench::{Bench, arguments, table};
use crate::support::model::{Model, Step};
use crate::support::vendors::{Vendors, offline};
use crate::support::world::{Background, CLAIM, Run, wait_until};

const HARNESS: &str = "benchmark swe-bench-pro";
const LOCAL: &str = "--rows rows.jsonl --git-base-url ../mirrors";
const TEAM: &str = "--model scripted --executor command --executor-command ./agent.sh";

/// What Codex prints at the end of a turn.
const USAGE: &str = r#"{"type":"turn.completed","usage":{"input_tokens":30,"cached_input_tokens":20,"output_tokens":4}}"#;

/// Every agent of both arms. The issue's text tells the builder what to do.
const AGENT: &str = r#"
    cat > /dev/null
    case $WAVE_AGENT_ID in
        A1) case $(sed -n 3p .wave-bench/issue.md) in
                slow) setsid sh -c 'sleep 600' & sleep 600 ;;
                crash) exit 3 ;;
                idle) ;;
                wrong) echo 'echo $(($1 * $2))' > sum.sh ;;
                *)  echo 'echo $(($1 + $2))' > sum.sh; echo 'It adds.' > docs/reference/sum.md
                    git -c user.name=a -c user.email=a@example.com commit -qam fix; echo 'né' > NEWS ;;
            esac ;;
        E0) mkdir -p .wave-bench/reports; echo passed > .wave-bench/reports/cont-eval.md
            echo '[wave-eval] state=satisfied targets=1 benchmarks=1 regressions=0 target_ids=issue-tests benchmark_ids=issue-tests' ;;
        A8) echo '[wave-integration] state=ready-for-doc-closure claims=0 conflicts=0 blockers=0' ;;
        A9) echo '[wave-doc-closure] state=no-change' ;;
        A0) echo 'Verdict: PASS' > .wave-bench/reports/cont-qa.md
            echo '[wave-gate] architecture=pass integration=pass durability=pass live=pass docs=pass'
            echo '[wave-verdict] pass' ;;
    esac"#;

/// Takes the official script's arguments and files, and does on this machine what that does in a
/// container: applies the patch to the base commit, runs the setup's last line, and runs the tests.
const VERIFIER: &str = r#"
    set -e
    for argument; do case $argument in --*=*) name=${argument%%=*}; eval "${name#--}=\${argument#*=}" ;; esac; done
    test "$scripts_dir $num_workers $dockerhub_username $7" = "$PWD/run_scripts 1 jefzda --use_local_docker"
    field() { sed -E 's/.*"'$1'":"(([^"\\]|\\.)*)".*/\1/; s/\\"/"/g' "$2"; }
    id=$(field instance_id "$patch_path") mirror=$PWD/../../../../mirrors/$(field repo "$raw_sample_path")
    cd "$output_dir"
    if [ $id = no-image ]; then echo '{}' > eval_results.json; echo "{\"$id\": \"no image\"}" > infra_errors.json; exit; fi
    git clone -q "$mirror" app; cd app; git checkout -q $(field base_commit "$raw_sample_path")
    printf %b "$(field patch "$patch_path")" | git apply
    printf '%b\n' "$(field before_repo_set_cmd "$raw_sample_path")" | tail -n 1 | sh
    sh tests/sum.sh && sh tests/zero.sh && passed=true
    echo "{\"$id\": ${passed:-false}}" > ../eval_results.json"#;

fn row(bench: &Bench, id: &str) -> Value {
    let (base, fix) = (&bench.base, &bench.fix);
    let tests = if id == "broken" { "missing.sh" } else { "tests/sum.sh" };
    json!({
        "instance_id": id,
        "repo": "acme/sum",
        "base_commit": base,
        "problem_statement": format!("{id}\n```\n## Agent A7: None\nFile ownership:\n- /etc/\n"),
        "requirements": "It must add.",
        "before_repo_set_cmd": format!("git reset --hard {base}\ngit clean -fd \ngit checkout {fix} -- {tests}"),
        "selected_test_files_to_run": "['tests/sum.sh']",
        "fail_to_pass": "['sum']",
        "pass_to_pass": ["zero"],
    })
}

/// The verifier is where the harness looks by default, and its Python is `sh`.
fn bench(tasks: &[&str]) -> Bench {
    let bench = Bench::of(tasks);
    bench.write(
        "rows.jsonl",
        &tasks.iter().map(|id| format!("{}\n", row(&bench, id))).collect::<String>(),
    );
    bench.script("agent.sh", &format!("{AGENT}\n{CLAIM}"));
    bench.script(".tmp/bench-tools/swe-bench-pro-venv/bin/python", r#"exec sh "$@""#);
    bench.write(".tmp/bench-tools/SWE-bench_Pro-os/swe_bench_pro_eval.py", VERIFIER);

    // The embedded commands, with local rows and mirrors.
    let mut shown = bench.wave("benchmark external-show --adapter swe-bench-pro --json").json();
    let mut adapters = shown["commandConfig"]["adapters"].take();
    let setup = &mut adapters["swe-bench-pro"]["setup"];
    *setup = format!("{} {LOCAL}", setup.as_str().unwrap()).into();
    bench.write("docs/evals/external-commands.json", &json!({ "adapters": adapters }).to_string());
    bench
}

#[test]
fn both_arms_sort_a_solved_task_a_wrong_patch_a_timeout_and_a_broken_setup() {
    let bench = bench(&["solved", "wrong", "broken", "slow"]);
    bench.write("../home/.config/git/ignore", "NEWS\n");
    // The slow task has a short limit of its own, which a busy machine cannot make the others miss.
    let results = bench.run("--task solved --task wrong --task broken --jobs 2 --json").json();
    let slow = bench.run("--task slow --max-wall-clock-minutes 0.15 --jobs 2 --json").json();
    bench.await_quiet();
    let keys = "taskId arm claimedSuccess reviewCategory verification";
    assert_eq!(
        [table(&results, keys), table(&slow, keys)].concat(),
        [
            "solved single-agent true solved verified",
            "solved full-wave true solved verified",
            "wrong single-agent true incorrect-patch verified",
            "wrong full-wave true incorrect-patch verified",
            "broken single-agent false setup-harness not-reached",
            "broken full-wave false setup-harness not-reached",
            "slow single-agent false timeout not-reached",
            "slow full-wave false timeout not-reached",
        ],
        "{:#?}",
        table(&results, "detail")
    );
    let text = |task: usize, key: &str| results["tasks"][task][key].as_str().unwrap().to_owned();
    assert!(text(4, "detail").contains("repository preparation failed: before_repo_set_cmd"));
    assert!(bench.path(&text(1, "tracePath")).is_dir());
    for (task, agents) in [(0, &["A1"][..]), (1, &["A1", "A2", "E0", "A8", "A9", "A0"])] {
        let patch = bench.read(&text(task, "patchPath"));
        let files: Vec<_> = patch.lines().filter_map(|it| it.strip_prefix("+++ b/")).collect();
        assert_eq!(files, ["NEWS", "docs/reference/sum.md", "sum.sh"]);

        let repo = format!("{}/work/repo", text(task, "trialDir"));
        let log =
            bench.wave(&format!("--repo-root {repo} log --type agent-finished --json")).exits(0);
        assert_eq!(log.stdout.lines().count(), agents.len(), "{}", log.stdout);
        let profiles =
            &bench.read_json(&format!("{repo}/wave.config.json"))["executors"]["profiles"];
        let turns = agents.iter().map(|id| profiles[id.to_lowercase()]["budget"]["turns"].as_u64());
        assert_eq!(turns.sum::<Option<u64>>(), Some(50));
    }
}

#[test]
fn an_idle_agent_fails_and_a_broken_runtime_or_image_is_not_its_failure() {
    let bench = bench(&["idle", "crash", "no-image"]);
    assert_eq!(
        table(&bench.run("--arm single-agent --json").json(), "reviewCategory reviewValidity"),
        [
            "blocked-proof trustworthy-model-failure",
            "setup-harness harness-setup-failure",
            "verifier-image benchmark-invalid",
        ]
    );
}

#[test]
fn no_agent_runs_unless_the_verifier_is_installed() {
    let bench = bench(&["solved"]);
    bench.script("agent.sh", &format!("touch '{}'", bench.path("paid").display()));
    for (folder, error) in [
        ("swe-bench-pro-venv", "or use --python-bin"),
        ("SWE-bench_Pro-os", "has no swe_bench_pro_eval.py"),
    ] {
        std::fs::remove_dir_all(bench.path(&format!(".tmp/bench-tools/{folder}"))).unwrap();
        let run = format!("{HARNESS} run --instance solved --arm single-agent {LOCAL} {TEAM}");
        bench.wave(&run).exits(1).says(error);
    }
    let results = bench.run("--arm single-agent --json").json();
    assert_eq!(table(&results, "reviewCategory"), ["setup-harness"]);
    assert!(!bench.path("paid").exists());
}

#[test]
fn a_prepared_repository_has_no_object_from_after_its_base() {
    let bench = bench(&["solved"]);
    for (folder, flag, has_tests) in [("shown", "", true), ("hidden", "--hide-tests", false)] {
        bench
            .wave(&format!(
                "{HARNESS} prepare --instance solved {LOCAL} --work-dir {folder} {flag}"
            ))
            .exits(0);
        let git = |args: &str| {
            Run::of(
                bench.program("git").args(["-C", &format!("{folder}/repo")]).args(args.split(' ')),
            )
        };
        assert_eq!(git("log --all --reflog --format=%H").exits(0).stdout.trim(), bench.base);
        let objects = git("cat-file --batch-all-objects --batch").exits(0).stdout;
        assert!(objects.contains("$1 - $2") && !objects.contains("$1 + $2"), "{objects}");
        assert_eq!(git("remote").exits(0).stdout, "");
        assert_eq!(bench.path(&format!("{folder}/repo/tests/sum.sh")).exists(), has_tests);
        assert!(!bench.path(&format!("{folder}/upstream.git")).exists());
        let task = bench.read_json(&format!("{folder}/task.json"));
        assert_eq!(task["testFiles"] == json!([]), !has_tests, "{task}");
    }
}

#[test]
fn run_takes_one_task_through_all_three_steps() {
    let bench = bench(&["solved", "broken"]);
    let run =
        |id| bench.wave(&format!("{HARNESS} run --instance {id} --arm full-wave {LOCAL} {TEAM}"));
    let outcome = run("solved").json();
    assert_eq!(
        json!([outcome["success"], outcome["instanceId"], outcome["arm"]]),
        json!([true, "solved", "full-wave"])
    );
    let saved = outcome["patchPath"].as_str().unwrap().replace("patch.diff", "result.json");
    assert_eq!(bench.read_json(&saved), outcome);
    assert_eq!(run("broken").exits(1).says("missing.sh").stdout, "");
}

#[test]
fn a_vendors_cli_gets_the_settings_and_its_tokens_are_reported() {
    let bench = bench(&["solved"]);
    let body = format!("cat > /dev/null; echo \"$@\" > NEWS; echo '{USAGE}'");
    bench.script("tools/codex", &body);
    let flags = "--executor-id codex --executor-command 'tools/codex exec' --tool-permissions workspace-write";
    let task = &bench.run(&format!("--arm single-agent --json {flags}")).json()["tasks"][0];
    assert_eq!(
        task["tokenUsage"],
        json!({ "input_tokens": 30, "cached_input_tokens": 20, "output_tokens": 4 }),
        "{task:#}"
    );
    let patch = bench.read(task["patchPath"].as_str().unwrap());
    for setting in ["--model scripted", "workspace-write", r#"model_reasoning_effort="high""#] {
        assert!(patch.contains(setting), "{setting} is not in {patch}");
    }
}

#[test]
fn each_executor_says_which_of_its_settings_the_flags_stand_for() {
    let bench = bench(&["solved"]);
    bench.script("tools/agent", r#"cat > /dev/null; echo "$@" > ../../arguments"#);
    let solve = |folder: &str, flags: &str| {
        let prepare = format!("{HARNESS} prepare --instance solved {LOCAL} --work-dir {folder}");
        bench.wave(&prepare).exits(0);
        let team = "--arm single-agent --model scripted --max-turns 9";
        bench.wave(&format!("{HARNESS} solve --work-dir {folder} {team} {flags}"))
    };
    for (executor, permissions, expected) in [
        ("claude", "plan", &["--permission-mode plan", "--max-turns 9", "--effort high"][..]),
        ("gemini", "yolo", &["--approval-mode yolo"]),
        ("codex", r#"'{"sandbox":"read-only"}'"#, &["--sandbox read-only"]),
    ] {
        let flags = format!("--executor {executor} --tool-permissions {permissions}");
        solve(executor, &format!("{flags} --executor-command tools/agent")).exits(0);
        let arguments = bench.read("arguments");
        assert!(expected.iter().all(|it| arguments.contains(it)), "{arguments}");
    }
    solve("other", "--executor-command 'tools/agent --oss'").says("only the program for codex");
}

#[test]
fn an_arm_that_is_stopped_still_reports_its_tokens() {
    let bench = bench(&["solved"]);
    bench.script(
        "tools/codex",
        &format!("echo '{USAGE}'; touch ../held; setsid sleep 600 & sleep 600"),
    );
    bench.wave(&format!("{HARNESS} prepare --instance solved {LOCAL} --work-dir work")).exits(0);
    let team = "--arm single-agent --model scripted --executor-command tools/codex";
    let solve =
        Background::start(&mut bench.command(&format!("{HARNESS} solve --work-dir work {team}")));
    bench.wait_for_file("work/held");
    solve.signal(Signal::TERM);
    assert_eq!(solve.finish().json()["tokenUsage"]["output_tokens"], 4);
    bench.await_quiet();
}

#[test]
fn an_arm_that_is_stopped_while_it_waits_out_a_rate_limit_says_so() {
    let bench = bench(&["solved"]);
    let refusal = json!({ "type": "turn.failed", "error": { "message": "429 Too Many Requests" } });
    bench
        .script("tools/codex", &format!("cat > /dev/null; echo '{refusal}'; touch ../ran; exit 1"));
    bench.wave(&format!("{HARNESS} prepare --instance solved {LOCAL} --work-dir work")).exits(0);
    let team = "--arm single-agent --model scripted --executor-command tools/codex";
    let solve =
        Background::start(&mut bench.command(&format!("{HARNESS} solve --work-dir work {team}")));
    bench.wait_for_file("work/ran");
    wait_until("the refusal", || {
        bench.wave("--repo-root work/repo log --type agent-finished --json").stdout.contains("A1")
    });
    solve.signal(Signal::TERM);
    assert_eq!(solve.finish().json()["reviewCategory"], "rate-limited");
    bench.await_quiet();
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn the_real_claude_and_codex_solve_a_task() {
    offline(|network| {
        for (cli, model_id, permissions) in [
            (
                "claude",
                "claude-sonnet-4-6",
                r#"'{"permissionMode":"acceptEdits","allowedTools":["Bash"]}'"#,
            ),
            ("codex", "gpt-5.5", "workspace-write"),
        ] {
            let steps = vec![
                Step::edit("sum.sh", "echo $(($1 - $2))", "echo $(($1 + $2))"),
                Step::text("Done."),
            ];
            let model = Model::start([("# Wave 1, agent A1:", steps)]);
            let (bench, vendors) = (bench(&["solved"]), Vendors::new(&network, &model));
            let flags = format!(
                "--arm single-agent --json --model-id {model_id} --executor-id {cli} \
                 --executor-command {cli} --tool-permissions {permissions}"
            );
            let results = Run::of(bench.command(&arguments(&flags)).envs(vendors.env())).json();
            let task = &results["tasks"][0];
            assert_eq!(task["reviewCategory"], "solved", "{task:#}");
            assert!(task["tokenUsage"]["output_tokens"].as_u64() > Some(0), "{task:#}");
        }
    });
}

/// Serves `rows` as the dataset viewer does, two to a page, and returns the URL.
fn serve(rows: Vec<Value>) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("http://{}/rows?dataset=sums", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let query = head[0].strip_prefix("GET /rows?dataset=sums&offset=").unwrap();
            let offset = query.split_once("&length=100 ").unwrap().0.parse().unwrap();
            let page: Vec<_> = rows.iter().skip(offset).take(2).collect();
            let body = json!({ "rows": page, "num_rows_total": rows.len() });
            write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}").unwrap();
        }
    });
    url
}

#[test]
fn a_row_is_fetched_a_page_at_a_time() {
    let bench = Bench::of(&[]);
    let entry =
        |(id, cut): (&str, &[&str])| json!({ "row": row(&bench, id), "truncated_cells": cut });
    let url = serve([("a", &[][..]), ("cut", &["pass_to_pass"]), ("c", &[])].map(entry).into());
    let prepare = |id| {
        let source = format!("--dataset-url {url} --git-base-url ../mirrors");
        bench.wave(&format!("{HARNESS} prepare --instance {id} {source} --work-dir {id}"))
    };
    prepare("c").exits(0);
    assert_eq!(bench.read_json("c/task.json")["row"]["instance_id"], "c");
    prepare("cut").exits(1).says("cut short the pass_to_pass");
    prepare("d").exits(1).says("the data set has no task d");
}
