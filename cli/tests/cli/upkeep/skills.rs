//! The built-in skills.

use serde_json::json;

use super::{WAVE, check, checkout, finds, healthy};
use crate::support::world::{STATE, World};

#[test]
fn each_is_valid_passes_its_eval_cases_and_is_in_the_manual() {
    let folders = checkout("skills/bundles").read_dir().unwrap();
    let ids: Vec<_> = folders.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    let world = healthy();
    world.configure(json!({ "skills": { "base": ids } }));
    let detail = check(&finds(&world, &[]), "skills")["detail"].to_string();
    assert!(detail.contains(&format!("{} skills", ids.len())), "{detail}");
    let manual = std::fs::read_to_string(checkout("docs/guides/skills.md")).unwrap();
    for id in ids.iter().filter(|id| !id.starts_with("role-") && !id.starts_with("runtime-")) {
        assert!(manual.contains(&format!("`{id}`")), "{id}");
    }
}

#[test]
fn the_starter_gives_a_deployer_the_skill_of_its_environment_and_no_other() {
    let world = World::empty();
    world.wave("init").exits(0);
    for (kind, skill) in [
        ("aws", "provider-aws"),
        ("custom", "provider-custom-deploy"),
        ("docker-compose", "provider-docker-compose"),
        ("github-release", "provider-github-release"),
        ("kubernetes", "provider-kubernetes"),
        ("railway-cli", "provider-railway"),
        ("railway-mcp", "provider-railway"),
        ("ssh-manual", "provider-ssh-manual"),
    ] {
        let wave = format!(
            "## Checks\n- `true`\n## Deploy environments\n- live: {kind}\n## Agent A1: Ship\n\
             ### Capabilities\n- deploy\n### Prompt\n```text\nShip.\nFile ownership:\n- ops/\n```\n"
        );
        world.write(WAVE, &wave);
        world.launch("--dry-run").exits(0);
        let manifest = world.read_json(&format!("{STATE}/dry-run/waves.manifest.json"));
        let ids = manifest["waves"][0]["agents"][0]["skillsResolved"]["ids"].as_array().unwrap();
        let providers = ids.iter().filter(|id| id.as_str().unwrap().starts_with("provider-"));
        assert_eq!(providers.collect::<Vec<_>>(), [skill], "{kind}");
    }
}
