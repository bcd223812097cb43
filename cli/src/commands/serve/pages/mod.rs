//! The pages. `docs/guides/watching.md` lists their addresses.

mod benchmarks;
mod board;
mod changes;
mod cost;
mod decisions;
mod forms;
mod inbox;
mod receipt;
mod runs;
mod timeline;
mod tones;
mod transcripts;
mod wave;

use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use axum::Router;
use axum::extract::{Query, State};
use axum::routing::{MethodRouter, get};
use maud::{Markup, html};
use serde::Deserialize;
use wave_runtime::Address;
use wave_runtime::hindsight::Hindsight;

use super::Site;
use super::html::{NotFound, Page, Paging, blocking, choice, failure, link, text};
use super::live::Follows;

/// How many rows most lists show at once.
const ROWS: usize = 50;

type Tab = fn(&mut Visit<'_>) -> Result<Markup>;

const TABS: [(&str, &str, Tab); 8] = [
    ("/wave", "Overview", wave::show),
    ("/wave/timeline", "Timeline", timeline::show),
    ("/wave/transcripts", "Transcripts", transcripts::show),
    ("/wave/changes", "Changes", changes::show),
    ("/wave/board", "Board", board::show),
    ("/wave/decisions", "Decisions", decisions::show),
    ("/wave/cost", "Cost", cost::show),
    ("/wave/receipt", "Receipt", receipt::show),
];

/// The part of a query that chooses within a page. Its words are only ever compared with those
/// that the log or a listing has; none of them becomes a path.
#[derive(Deserialize)]
struct Choice {
    page: Option<NonZeroU32>,
    job: Option<String>,
    report: Option<String>,
}

/// A request for one of a wave's tabs.
struct Visit<'a> {
    site: &'a Site,
    wave: Hindsight,
    address: Address,
    choice: &'a Choice,
    /// That of the tab's first page.
    url: String,
    follows: Follows,
}

impl Visit<'_> {
    fn paging(&self, size: usize) -> Paging {
        Paging::new(self.choice.page, size)
    }

    fn link_to_job(&self, path: &str, job: &str) -> String {
        format!("{}&job={job}", link(path, &self.address))
    }
}

pub(super) fn routes() -> Router<Arc<Site>> {
    let router = Router::new()
        .route("/", page(|site, _, choice| runs::show(site, Paging::new(choice.page, ROWS))))
        .route("/inbox", page(|site, _, choice| inbox::show(site, Paging::new(choice.page, ROWS))))
        .route("/benchmarks", page(|site, _, choice| benchmarks::show(site, choice)))
        .route("/benchmarks/report", get(benchmarks::report))
        .fallback(async || failure(&anyhow!("no page has this address").context(NotFound)));
    TABS.into_iter().fold(router, |router, (path, _, show)| {
        router
            .route(path, page(move |site, address, choice| tab(site, address, choice, path, show)))
    })
}

fn page(
    show: impl Fn(&Site, &Address, &Choice) -> Result<Page> + Copy + Send + Sync + 'static,
) -> MethodRouter<Arc<Site>> {
    get(move |site: State<Arc<Site>>, address: Query<Address>, choice: Query<Choice>| {
        blocking(move || {
            let page = show(&site, &address, &choice)?;
            // What is new would push the rows of a later page along under the reader's eyes.
            Ok(if choice.page.is_some_and(|it| it.get() > 1) { page.still() } else { page })
        })
    })
}

fn tab(site: &Site, address: &Address, choice: &Choice, path: &str, show: Tab) -> Result<Page> {
    let wave = Hindsight::open(site.repo(), address).context(NotFound)?;
    let address = wave.address();
    let url = link(path, &address);
    let mut visit = Visit { site, wave, address, choice, url, follows: Follows::default() };
    let body = show(&mut visit)?;
    let plan = &visit.wave.plan().wave;
    let body = html! {
        p.lead { (text(&lane_name(&visit.address))) }
        nav.tabs aria-label="Wave" {
            @for (target, name, _) in TABS {
                (self::choice(&link(target, &visit.address), target == path, name))
            }
        }
        div #tab { (body) }
    };
    let mut page = Page::new(&wave_name(plan.number, plan.title.as_deref().unwrap_or("")), body);
    page.follows = visit.follows;
    Ok(page)
}

fn wave_name(number: u32, title: &str) -> String {
    if title.is_empty() { format!("Wave {number}") } else { format!("Wave {number}: {title}") }
}

fn lane_name(address: &Address) -> String {
    let project = address.project.as_deref().filter(|it| *it != "default");
    let parts = [
        project.map(|it| format!("Project {it}")),
        address.lane.as_ref().map(|it| format!("Lane {it}")),
        address.run.as_ref().map(|it| format!("Run {it}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
