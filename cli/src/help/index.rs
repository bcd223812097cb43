//! The first page of help, which sorts the commands by what they are for.

use clap::Command;

pub(super) const TOPICS: [(&str, &[&str]); 8] = [
    ("Start", &["demo", "adhoc", "init", "doctor"]),
    ("Plan", &["draft", "lint", "project", "config"]),
    ("Run", &["launch", "autonomous", "submit", "status", "wait", "cancel", "supervise", "local"]),
    ("Watch", &["dashboard", "serve", "why", "attach", "signals", "log", "cost"]),
    ("Steer", &["control", "feedback", "coord", "dep", "signal", "guard", "mcp"]),
    ("Review", &["verify", "report", "trace", "replay", "memory", "evolve", "vault"]),
    ("Extend", &["plugin", "benchmark"]),
    ("Maintain", &["clean", "reap", "upgrade", "changelog", "completions", "man"]),
];

const FIRST_STEPS: &str = "  wave demo
  wave adhoc run --task 'Make the date tests pass'
  wave help launch";

pub(super) fn attach(root: Command) -> Command {
    let (heading, literal) = (*root.get_styles().get_header(), *root.get_styles().get_literal());
    let row = |command: &Command| {
        let (name, summary) =
            (command.get_name(), command.get_about().cloned().unwrap_or_default());
        format!("  {literal}{name:13}{literal:#}{summary}\n")
    };
    let topic = |(title, names): (&str, &[&str])| {
        let rows: String =
            names.iter().filter_map(|it| root.find_subcommand(it)).map(row).collect();
        format!("{heading}{title}:{heading:#}\n{rows}\n")
    };
    let topics = TOPICS.map(topic).concat();
    root.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{topics}{heading}Options:{heading:#}\n{{options}}\n\n\
         {heading}Examples:{heading:#}\n{FIRST_STEPS}\n"
    ))
}
