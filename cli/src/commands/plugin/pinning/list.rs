use anyhow::Result;
use wave_runtime::Repo;
use wave_runtime::plugins::{self, Listed, Manager, Verified};

use super::ShelfArgs;
use super::console::Console;
use crate::Exit;
use crate::context::LaneArgs;
use crate::terminal::{complain, harmless, print_json, print_line};

#[derive(Debug, clap::Args)]
pub(crate) struct ListArgs {
    #[command(flatten)]
    lane: LaneArgs,
    /// Print them as JSON, with their grants and whole digests
    #[arg(long)]
    json: bool,
}

pub(super) fn list(repo: &Repo, args: ListArgs) -> Result<Exit> {
    let plugins = plugins::list(repo, &args.lane.address())?;
    if args.json {
        return print_json(&plugins);
    }
    let header = ["NAME", "VERSION", "WORLD", "FROM", "STATE"].map(String::from);
    let rows: Vec<_> = [header].into_iter().chain(plugins.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    for row in &rows {
        let padded = |(column, cell)| format!("{cell:0$}  ", width(column).unwrap_or_default());
        print_line(String::from_iter(row.iter().enumerate().map(padded)).trim_end())?;
    }
    Ok(Exit::Success)
}

fn row(plugin: &Listed) -> [String; 5] {
    let state = [
        plugin.selected.then(|| "selected".into()),
        plugin.outranked.then(|| "outranked".into()),
        plugin.signer.as_ref().map(|signer| format!("signed by {signer}")),
        plugin.problem.clone(),
    ];
    [
        plugin.name.clone(),
        plugin.version.as_ref().map_or("-".into(), ToString::to_string),
        plugin.world.map_or("-".into(), |world| world.to_string()),
        match &plugin.source {
            Some(source) => format!("{} {source}", plugin.origin),
            None => plugin.origin.to_string(),
        },
        Vec::from_iter(state.into_iter().flatten()).join(", "),
    ]
}

pub(super) fn verify(repo: &Repo, args: ShelfArgs) -> Result<Exit> {
    let found = Manager::open(repo, args.shelf(), &Console::default())?.verify()?;
    if args.json {
        print_json(&found)?;
    } else if found.is_empty() {
        print_line("no plugins are pinned")?;
    } else {
        found.iter().try_for_each(show)?;
    }
    Ok(if found.iter().all(|it| it.problem.is_none()) { Exit::Success } else { Exit::Failure })
}

fn show(Verified { name, locked, problem }: &Verified) -> Result<()> {
    match (problem, locked) {
        (Some(problem), _) => complain(&harmless(&format!("[wave] plugin {name}: {problem}"))),
        (None, Some(locked)) => {
            print_line(format!("ok {name} {} {}", locked.version, locked.digest))?
        }
        (None, None) => {}
    }
    Ok(())
}
