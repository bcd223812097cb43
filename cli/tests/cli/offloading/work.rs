//! What goes out, and what comes back.

use std::fs;

use serde_json::json;

use super::outpost::{Background, NO_RETRY, Outpost, Run, STATE, assert_has};

#[test]
fn work_from_the_host_lands_beside_local_work() {
    let outpost = Outpost::with(json!({}), json!({}));
    outpost.write("A1/gone", "old\n");
    // Larger than one message, in both directions, however it is packed.
    outpost.sh("head -c 2500000 /dev/urandom > large");
    let script = r#"rm A1/gone; put 'A1/a b' one; chmod +x 'A1/a b'; ln -s 'a b' A1/link
        head -c 2500000 /dev/urandom > A1/large; cp A1/large "$out/large"; cmp large "$out/repo/large"
        grep -qF "Working directory: $PWD" -; git status --short"#;
    outpost.plan(&[outpost.sent(script, ""), outpost.staying("A2", "put A2/file two", "")]);
    outpost.launch(NO_RETRY).exits(0);

    assert_eq!(outpost.tally(), ["A1@far", "A2@home"]);
    outpost.sh("test -x 'A1/a b'; test -L A1/link; test ! -e A1/gone; cmp A1/large ../large");
    assert_eq!((&*outpost.read("A1/link"), &*outpost.read("A2/file")), ("one\n", "two\n"));
    assert_has(&outpost.log("A1"), &[" D A1/gone"]);
    assert_has(&outpost.read("../ssh.args"), &["-oBatchMode=yes", "-- box wave __remote attend"]);
    outpost.await_clean_host();
}

#[test]
fn unowned_changes_are_left_out_and_a_retry_after_a_failed_check_goes_on_from_the_rest() {
    let outpost = Outpost::with(json!({}), json!({}));
    let script = "if [ $WAVE_ATTEMPT = 1 ]; then put A1/first one; put theirs no; exit; fi
        test ! -e theirs; cp A1/first A1/second";
    outpost.plan(&[outpost.sent(script, "### Checks\n- `test -e A1/second`")]);
    outpost.launch("--max-retries-per-wave 1").exits(0).says("left out: theirs");
    assert_eq!(outpost.tally(), ["A1@far", "A1@far"]);
    assert_eq!(outpost.sh("git ls-files A1 theirs"), "A1/first\nA1/second");
}

#[test]
fn what_cannot_travel_fails_the_run_and_is_kept_on_the_host() {
    let outpost = Outpost::running("put A1/inner/file one; git init -q A1/inner");
    outpost.launch(NO_RETRY).says("cannot land: A1/inner");
    assert!(outpost.attempts()[0].join("work/A1/inner/file").exists());

    let outpost = Outpost::running(r#"put A1/file one; ln -s "$PWD/A1/file" A1/link"#);
    outpost.launch(NO_RETRY).says("links into its worktree cannot land: A1/link");
}

#[test]
fn a_patience_that_is_blank_or_no_number_is_the_default() {
    for written in [" ", "10m"] {
        let outpost = Outpost::running("put A1/file one");
        let mut launch = outpost.command(&format!("launch {NO_RETRY}"));
        Run::of(launch.env("WAVE_REMOTE_PATIENCE_SECONDS", written)).exits(0);
        assert_eq!(outpost.tally(), ["A1@far"]);
    }
}

#[test]
fn skills_and_a_plugin_that_the_host_has_never_seen_go_along() {
    let outpost = Outpost::with(json!({}), json!({}));
    // An empty custom section makes it another build.
    let build = [wave_plugins::component("command").unwrap(), b"\0\x02\x01x"].concat();
    fs::write(outpost.outside("own.wasm"), build).unwrap();
    outpost.wave("plugin install ../own.wasm --yes --replace-built-in").exits(0);
    let script = format!(
        r#"cmp "$out/own.wasm" "$(grep -l wave:executor "$WAVE_REPO_ROOT"/.wave/state/plugins/*)"
        find {STATE}/ -name SKILL.md | grep -q signal-hygiene
        put {STATE}/signals/wave-0/acks/A1.json seen; put A1/file one"#
    );
    outpost.plan(&[outpost.sent(&script, "### Skills\n- signal-hygiene")]);
    outpost.launch(NO_RETRY).exits(0);
    assert_eq!(outpost.tally(), ["A1@far"]);
    assert_eq!(outpost.read(&format!("{STATE}/signals/wave-0/acks/A1.json")), "seen\n");
}

#[test]
fn a_builder_is_judged_by_its_exit_code_and_must_change_something() {
    for (script, code) in [("true", "no-change"), ("put A1/file one; exit 3", "exited with 3")] {
        let launch = Outpost::running(script).launch(NO_RETRY);
        assert_ne!(launch.says(code).code, Some(0));
    }
}

#[test]
fn owed_files_come_back_from_ignored_paths_and_no_others_do() {
    let outpost = Outpost::with(json!({}), json!({}));
    outpost.write(".gitignore", "out/\n");
    let script = "put A1/file one; put A1/out/proof kept; put A1/out/litter dropped";
    outpost.plan(&[outpost.sent(script, "### Deliverables\n- A1/out/proof")]);
    outpost.launch(NO_RETRY).exits(0);
    assert_eq!(outpost.read("A1/out/proof"), "kept\n");
    assert_eq!(outpost.sh("ls A1/out; git ls-files A1"), "proof\nA1/file");
}

#[test]
fn secrets_stay_here_and_the_hosts_clone_provides_its_own() {
    let worktree = json!({"copy": [".env"], "setup": "echo $HOME > built"});
    let host = json!({"repoPath": "~/clone", "wavePath": "~/tools/wave"});
    let outpost = Outpost::with(json!({ "worktree": worktree }), host);
    outpost.write(".gitignore", ".env\nbuilt\n");
    outpost.sh("head -c 500000 /dev/urandom > large");
    let script =
        r#"mkdir A1; cat .env built > A1/seen; env > "$out/env"; test -s large; reach end"#;
    outpost.plan(&[outpost.sent(script, "")]);
    outpost.sh("git clone -q . ../far/clone; echo theirs > ../far/clone/.env; echo hush-1 > .env");
    fs::rename(outpost.outside("far/bin"), outpost.outside("far/tools")).unwrap();
    let listing = || outpost.sh("find ../far/clone -type f | sort");
    let before = listing();

    let mut launch = outpost.command(&format!("launch {NO_RETRY}"));
    let launcher = Background::start(launch.env("API_KEY", "hush-2"));
    outpost.await_point("end");
    assert!(fs::metadata(outpost.attempts()[0].join("pack")).unwrap().len() < 100_000);
    assert_eq!(outpost.sh("grep -rl hush- ../far ../env ../ssh.args .wave/state || :"), "");
    outpost.pass("end");
    launcher.finish().exits(0);
    assert_eq!(outpost.read("A1/seen"), format!("theirs\n{}\n", outpost.outside("far").display()));
    assert_eq!(listing(), before);
}

#[test]
fn a_workspace_below_the_top_of_its_repository_travels_too() {
    let outpost = Outpost::running("test -e ../sibling; put A1/file one");
    outpost.sh("mkdir app; git mv agents docs wave.config.json app; : > sibling");
    outpost.commit_everything();
    let mut launch = outpost.command(&format!("launch {NO_RETRY}"));
    Run::of(launch.current_dir(outpost.path("app"))).exits(0);
    assert_eq!((outpost.tally(), &*outpost.read("app/A1/file")), (vec!["A1@far".into()], "one\n"));
    assert!(outpost.path(&format!("app/{STATE}/logs")).exists());
}

#[test]
fn a_failed_setup_and_a_missing_program_are_named() {
    let outpost = Outpost::with(
        json!({"worktree": {"setup": "case $HOME in */far) echo no compiler; false; esac"}}),
        json!({}),
    );
    outpost.plan(&[outpost.sent("true", "")]);
    outpost.launch(NO_RETRY).says("worktree.setup failed").says("no compiler");

    let outpost = Outpost::with(json!({}), json!({"claudePath": "~/missing/claude"}));
    // There is no `claude` here either, which is no reason to refuse an agent that leaves.
    outpost.plan(&[outpost.sent("", "").replace("command.args: agents/A1.sh", "id: claude")]);
    outpost.launch(NO_RETRY).says("ssh:box: `~/missing/claude` is not installed");
    outpost.await_clean_host();
}

#[test]
fn a_host_that_is_not_ready_says_why_and_the_agent_stays_here() {
    let older = "#!/bin/sh\nprintf '\\n@wave wave 0.0.1 (exchange 0)\\n'\n";
    for (host, cause) in [
        (json!({"wavePath": "/no/wave"}), "install wave there, or set wavePath"),
        (json!({"wavePath": "~/older"}), "it has wave 0.0.1"),
        (json!({"repoPath": "~/nothing"}), "cannot use repoPath ~/nothing"),
    ] {
        let outpost = Outpost::with(json!({}), host);
        outpost.write_program("../far/older", older);
        outpost.plan(&[outpost.sent("put A1/file one", "")]);
        outpost.launch(NO_RETRY).exits(0).says(cause);
        assert_eq!(outpost.tally(), ["A1@home"]);
    }
}

#[test]
fn a_reply_that_just_fits_arrives_and_a_larger_one_is_refused_by_name() {
    let script = r#"detail=$(yes x | head -n 100000 | tr -d '\n')
        while wave coord show --json > "$out/next" 2> "$out/refusal"; do
            mv "$out/next" "$out/reply"
            wave coord post --kind evidence --summary large --detail "$detail" > /dev/null
        done; put A1/file one"#;
    let outpost = Outpost::running(script);
    outpost.launch(NO_RETRY).exits(0);
    // The reply has each record twice: as it is now, and in the history.
    let size = 2 * outpost.read_json("../reply")["byId"].to_string().len();
    assert!(((5 << 19) - 210_000..=5 << 19).contains(&size), "{size}");
    assert_has(&outpost.read("../refusal"), &["too large to send to another machine"]);
}
