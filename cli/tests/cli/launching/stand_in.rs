//! `wave local`.

use super::scene::{CONTRACT, STATE, Scene, TALLY};

#[test]
fn it_writes_the_placeholders_and_markers_of_its_prompts_agent() {
    let scene = Scene::new();
    let owing = |id| scene.agent(id, TALLY, &format!("{CONTRACT}\n### Deliverables\n- {id}/out"));
    scene.wave_file(0, &["true"], &[owing("A1"), owing("A2")]);
    scene.launch("--dry-run").exits(0);
    let local = format!("local --prompt-file {STATE}/dry-run/prompts/wave-0-0-a2.prompt.md");

    let run = scene.wave(&local).exits(0).says("[wave-proof] completion=contract durability=none");
    let tags: Vec<_> = run.stdout.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(tags, ["[wave-proof]", "[wave-doc-delta]"]);
    assert!(scene.read("A2/out").starts_with("Placeholder") && !scene.path("A1").exists());
    scene.write("A2/out", "mine");
    assert_eq!(scene.wave(&format!("{local} --json")).json()["agentId"], "A2");
    assert_eq!(scene.read("A2/out"), "mine");
    assert!(scene.tally().is_empty() && !scene.path(".wave").exists());

    scene.wave("local --prompt-file wave.config.json").exits(1).says("is not a prompt");
    scene.wave_file(0, &["true"], &[owing("A1")]);
    scene.wave(&local).exits(1).says("is for no agent of");
}
