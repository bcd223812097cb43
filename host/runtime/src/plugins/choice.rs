//! Checks that a plugin fits the use that the config makes of it.

use wave_plan::{Diagnostics, PluginChoice, Written};
use wave_plugins::{DEFAULT_ROUTER, DEFAULT_SEVERITY};
use wave_sandbox::{Manifest, Plugin, Settings, World};

/// Each name that the config selects, with the job that it is selected for.
pub(super) fn selected(choice: &PluginChoice) -> impl Iterator<Item = (&Written<String>, World)> {
    let policies = choice.severity_policies.iter().flatten().map(|it| (it, World::SeverityPolicy));
    policies.chain(choice.router.iter().map(|it| (it, World::Router)))
}

pub(super) fn policies(choice: &PluginChoice) -> Vec<&str> {
    match &choice.severity_policies {
        Some(chain) => chain.iter().map(|it| it.value.as_str()).collect(),
        None => vec![DEFAULT_SEVERITY],
    }
}

pub(super) fn router(choice: &PluginChoice) -> &str {
    choice.router.as_ref().map_or(DEFAULT_ROUTER, |it| &it.value)
}

pub(super) fn settings_of(choice: &PluginChoice, name: &str) -> Settings {
    choice.settings.get(name).map(|settings| settings.value.clone()).unwrap_or_default()
}

/// Whether the plugin is chosen only for its own job, and has its settings in the right place.
pub(super) fn check_world(choice: &PluginChoice, manifest: &Manifest) -> Result<(), Diagnostics> {
    let Manifest { name, version, world, .. } = manifest;
    let mut uses = selected(choice).filter(|(chosen, _)| chosen.value == *name);
    if let Some((chosen, job)) = uses.find(|(_, job)| job != world) {
        let message =
            format!("plugin {name} {version} is of the {world} world, not the {job} world");
        return Err(chosen.place.error("C11", &message, &format!("choose a {job} plugin here")));
    }
    match choice.settings.get(name) {
        Some(settings) if *world == World::Executor => Err(settings.place.error(
            "C11",
            &format!("plugin {name} is an executor, whose settings are layered for each agent"),
            &format!("move them to `executors.{name}`"),
        )),
        _ => Ok(()),
    }
}

/// Checks the plugin's settings against its schema, which this compiles.
pub(super) fn check_settings(choice: &PluginChoice, plugin: &Plugin) -> Result<(), Diagnostics> {
    let Manifest { name, settings: schema, .. } = plugin.manifest();
    let chosen = selected(choice).find(|(chosen, _)| chosen.value == *name);
    let place = choice.settings.get(name).map(|it| &it.place).or(chosen.map(|(it, _)| &it.place));
    let Some(place) = place else { return Ok(()) };
    let settings = settings_of(choice, name);
    plugin.check_settings(&settings).map_err(|fault| {
        let known = schema["properties"].as_object().cloned().unwrap_or_default();
        let hint = match settings.keys().find(|key| !known.contains_key(*key)) {
            Some(unknown) => wave_plan::suggest(unknown, known.keys()),
            None => {
                "give them in its `settings`, or to `wave plugin add` as --set KEY=VALUE".into()
            }
        };
        place.error("C12", &fault.to_string(), &hint)
    })
}
