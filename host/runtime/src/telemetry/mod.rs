//! Reports of runs for a team's server. Nothing happens unless a lane has an endpoint.
//!
//! No writer knows of this module. `follow` makes reports of what the log has beyond a cursor, and
//! `benchmarks` of a benchmark's results. In `metadata-only` each passes through `metadata`, which
//! keeps only the `fields` that are listed. A `courier` sends them while a launch runs, if the
//! user has given their `consent` to the endpoint. [`Telemetry`] is the way in.

mod benchmarks;
mod consent;
mod courier;
mod fields;
mod follow;
mod metadata;
mod reports;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
pub use benchmarks::Benchmark;
pub(crate) use courier::Courier;
use follow::Launcher;
use metadata::Censor;
use serde_json::{Value, json};
use wave_plan::{Config, Lane, ReportMode, WaveControl};
use wave_telemetry::{Delivery, Endpoint, Envelope, Flushed, Identity, Queued, Spool, Uploads};

use crate::{Address, Repo, files};

/// The longest that a launch or a benchmark waits for its last reports to be sent.
const PATIENCE: Duration = Duration::from_secs(3);

/// The most reports that are taken from the log at once.
const CHUNK: usize = 500;

/// One lane's telemetry, as the config had it when this was opened.
#[derive(Clone, Debug)]
pub struct Telemetry {
    repo: Repo,
    lane: Lane,
    /// The lane's name in the log.
    key: String,
    control: WaveControl,
}

impl Telemetry {
    /// Reads the lane's settings, and nothing else.
    pub fn open(repo: &Repo, address: &Address) -> Result<Self> {
        let address = address.as_planned(repo);
        let config = Config::for_lane(repo.root(), &address.choice())?;
        let (lane, control) =
            (config.lane(&address.choice())?, config.wave_control(&address.choice())?);
        repo.refuse_supplied_links(&lane)?;
        Ok(Self { repo: repo.clone(), key: address.key(&lane), lane, control })
    }

    /// Whether the lane reports anything.
    pub fn is_on(&self) -> bool {
        self.control.is_on()
    }

    /// The delivery state. It counts what is still only in the log, but writes and sends nothing.
    pub fn status(&self) -> Result<Value> {
        let spool = self.spool();
        let mut state = spool.state()?;
        if self.is_on() {
            state.pending_count += self.backlog(&spool)?;
        }
        let mut status = spool.describe(&state);
        status["telemetryDir"] = self.folder().into();
        if !self.is_on() {
            status["disabled"] = true.into();
        } else if let Err(error) = self.access() {
            status["error"] = format!("{error:#}").into();
        }
        Ok(status)
    }

    /// Sends everything that waits, for as long as the endpoint takes it.
    pub fn flush(&self) -> Flushed {
        let spool = self.spool();
        let mut flushed = match self.is_on() {
            true => self.deliver(Launcher::MayBeWriting, None),
            false => Flushed::default(),
        };
        let backlog = self.is_on().then(|| self.backlog(&spool).ok()).flatten();
        let spooled = spool.state().map_or(0, |state| state.pending_count);
        flushed.pending = spooled + backlog.unwrap_or(0);
        flushed
    }

    fn deliver(&self, launcher: Launcher, deadline: Option<Instant>) -> Flushed {
        let (spool, mut flushed) = (self.spool(), Flushed::default());
        if let Err(error) = self.drain(&spool, launcher, deadline, &mut flushed) {
            flushed.error = Some(format!("{error:#}"));
        }
        if let Err(error) = spool.note_flush(flushed.error.as_deref()) {
            flushed.error.get_or_insert(error.to_string());
        }
        flushed
    }

    /// The log keeps what the spool has no room for, so an endpoint that is down loses nothing.
    fn drain(
        &self,
        spool: &Spool,
        launcher: Launcher,
        deadline: Option<Instant>,
        flushed: &mut Flushed,
    ) -> Result<()> {
        let censor = self.prepare()?;
        let refill = || -> Result<bool> {
            let room = self.control.max_pending_events.saturating_sub(spool.state()?.pending_count);
            let added = spool.follow(|cursor| -> Result<_> {
                let reports = self.follow(cursor, room.min(CHUNK), launcher)?;
                Ok(reports.into_iter().map(|report| queued(censor.as_ref(), report)).collect())
            });
            Ok(added? > 0)
        };
        refill()?;
        let (endpoint, token) = self.access()?;
        let delivery = Delivery {
            endpoint: &endpoint,
            token: token.as_ref(),
            sender: &self.identity(),
            root: self.repo.root(),
            uploads: &self.uploads(),
            censor: &|it| {
                if it.is_metadata_only || censor.is_none() {
                    it
                } else {
                    queued(censor.as_ref(), it.event)
                }
            },
            batch_size: self.control.flush_batch_size,
            request_timeout: self.control.request_timeout,
            deadline,
        };
        delivery.drain(spool, flushed, refill)
    }

    /// Readies the spool's place, and returns the censor if the mode has one.
    fn prepare(&self) -> Result<Option<Censor>> {
        files::create_ignored(&self.repo.path(&self.lane.paths.state_dir))?;
        let is_strict = self.control.report_mode == ReportMode::MetadataOnly;
        is_strict.then(|| Censor::of(&self.repo)).transpose()
    }

    fn backlog(&self, spool: &Spool) -> Result<usize> {
        let (mut cursor, mut count) = (spool.cursor(), 0);
        loop {
            match self.follow(&mut cursor, CHUNK, Launcher::HasEnded)?.len() {
                0 => return Ok(count),
                found => count += found,
            }
        }
    }

    fn endpoint(&self) -> Result<Endpoint> {
        Ok(Endpoint::parse(self.control.endpoint.as_ref().context("there is no endpoint")?)?)
    }

    fn uploads(&self) -> Uploads {
        let kinds = self.control.upload_artifact_kinds.clone();
        match self.control.report_mode {
            ReportMode::Disabled | ReportMode::MetadataOnly => Uploads::None,
            ReportMode::MetadataPlusSelected => Uploads::Selected(kinds),
            ReportMode::FullArtifactUpload => Uploads::Full(kinds),
        }
    }

    fn identity(&self) -> Identity {
        let Self { repo, lane, control, .. } = self;
        let workspace = control.workspace_id.clone();
        Identity {
            workspace_id: Some(
                workspace.unwrap_or_else(|| wave_telemetry::workspace_id(repo.root())),
            ),
            project_id: Some(control.project_id.as_ref().unwrap_or(&lane.project).clone()),
            run_id: lane.adhoc_run_id.clone(),
            run_kind: Some(if lane.adhoc_run_id.is_some() { "adhoc" } else { "roadmap" }.into()),
            lane: Some(lane.name.clone()),
            runtime_version: Some(env!("CARGO_PKG_VERSION").into()),
            ..Identity::default()
        }
    }

    fn folder(&self) -> String {
        format!("{}/control-plane/telemetry", self.lane.paths.state_dir)
    }

    fn spool(&self) -> Spool {
        let (identity, folder) = (self.identity(), self.folder());
        let about = json!({
            "workspaceId": identity.workspace_id,
            "lane": identity.lane,
            "runId": identity.run_id,
            "runKind": identity.run_kind,
            "reportMode": self.control.report_mode.to_string(),
            // One that is refused may have a password in it.
            "endpoint": self.endpoint().ok().and(self.control.endpoint.as_ref()),
            "queuePath": format!("{folder}/pending"),
            "eventsPath": format!("{folder}/events.jsonl"),
        });
        Spool::new(self.repo.path(folder), about)
    }
}

fn queued(censor: Option<&Censor>, report: Envelope) -> Queued {
    match censor {
        Some(censor) => Queued::new(censor.strip(report), true),
        None => Queued::new(report, false),
    }
}

fn warn_of(why: &str) {
    tracing::warn!("telemetry: {why}\n`wave control telemetry flush` sends what waits");
}
