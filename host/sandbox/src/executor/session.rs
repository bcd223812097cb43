//! Decodes the output of one run of one agent.

use wasmtime::component::ResourceAny;

use super::lines::{Batch, LineBuffer};
use super::{Channel, Ending, Event, Exit, OutcomeKind, Verdict};
use crate::fault::{printable, require};
use crate::grants::Permissions;
use crate::instance::{Instance, size_of_input};
use crate::{Cause, Cost, Fault, MAX_LINE_BYTES, Plugin, World};

/// Output reaches the plugin in pieces of about this size, which keeps its memory small.
const BATCH_BYTES: usize = 64 << 10;

/// An instance of an executor that lives for one run. After a fault, every call repeats that fault.
pub struct Session {
    plugin: Plugin,
    decoder: Result<Decoder, Cause>,
}

struct Decoder {
    instance: Instance,
    handle: ResourceAny,
    /// One for each [`Channel`].
    buffers: [LineBuffer; 2],
}

impl Plugin {
    /// Starts reading a run. `handover` is its launch plan's, or empty for a stored log.
    pub fn session(&self, handover: &str) -> Result<Session, Fault> {
        let decoder = Decoder::new(self, handover).map_err(|cause| self.fault(cause))?;
        Ok(Session { plugin: self.clone(), decoder: Ok(decoder) })
    }
}

impl Session {
    /// Decodes the next bytes of a channel, which may be cut anywhere: keep their line ends in.
    ///
    /// Bytes that are not UTF-8 are replaced. A line over [`MAX_LINE_BYTES`] becomes a warning in an
    /// [`Event::Other`].
    pub fn feed(&mut self, channel: Channel, bytes: &[u8]) -> Result<Vec<Event>, Fault> {
        self.with_decoder(|decoder| {
            let mut events = Vec::new();
            for piece in bytes.chunks(BATCH_BYTES) {
                let batches = decoder.buffers[channel as usize].push(piece);
                decoder.decode(channel, batches, &mut events)?;
            }
            Ok(events)
        })
    }

    /// Answers an [`Event::PermissionRequest`].
    pub fn permit(&mut self, call_id: &str, verdict: &Verdict) -> Result<Vec<Event>, Fault> {
        self.with_decoder(|Decoder { instance, handle, .. }| {
            let (params, size) = ((*handle, call_id, verdict), size_of_input(&(call_id, verdict)));
            let events: Vec<_> = instance.call("[method]session.permit", params, size)?.value;
            check(Channel::Stdout, &events)?;
            Ok(events)
        })
    }

    /// What the session has used so far, or nothing after a fault.
    pub fn cost(&self) -> Cost {
        self.decoder.as_ref().map(|decoder| decoder.instance.cost).unwrap_or_default()
    }

    /// Decodes any unfinished lines, and says why the run ended.
    pub fn finish(mut self, exit: Exit) -> Result<Ending, Fault> {
        self.with_decoder(|decoder| decoder.finish(exit))
    }

    fn with_decoder<T>(
        &mut self,
        call: impl FnOnce(&mut Decoder) -> Result<T, Cause>,
    ) -> Result<T, Fault> {
        let result = self.decoder.as_mut().map_err(|cause| cause.clone()).and_then(call);
        result.map_err(|cause| {
            self.decoder = Err(cause.clone());
            self.plugin.fault(cause)
        })
    }
}

impl Decoder {
    fn new(plugin: &Plugin, handover: &str) -> Result<Self, Cause> {
        let mut instance = plugin.instantiate(World::Executor, Permissions::default())?;
        let handle = instance.call("[constructor]session", (handover,), handover.len())?.value;
        Ok(Self { instance, handle, buffers: Default::default() })
    }

    fn decode(
        &mut self,
        channel: Channel,
        batches: Vec<Batch>,
        events: &mut Vec<Event>,
    ) -> Result<(), Cause> {
        for batch in batches {
            let Batch::Lines(lines) = batch else {
                let limit = MAX_LINE_BYTES >> 20;
                events.push(Event::Other(format!("wave: skipped a line of over {limit} MiB")));
                continue;
            };
            let params = (self.handle, channel, lines.as_str());
            let mut decoded: Vec<_> =
                self.instance.call("[method]session.feed", params, lines.len())?.value;
            check(channel, &decoded)?;
            events.append(&mut decoded);
        }
        Ok(())
    }

    fn finish(&mut self, exit: Exit) -> Result<Ending, Cause> {
        let mut events = Vec::new();
        for channel in [Channel::Stdout, Channel::Stderr] {
            let batches = self.buffers[channel as usize].flush();
            self.decode(channel, batches, &mut events)?;
        }
        let Ending { events: mut held_back, mut outcome } =
            self.instance.call("[method]session.finish", (self.handle, exit), 0)?.value;
        check(Channel::Stdout, &held_back)?;
        let may_be_done = exit.code == Some(0);
        require!(outcome.kind != OutcomeKind::Done || may_be_done, "`done` after a failing exit");
        events.append(&mut held_back);
        outcome.detail = printable(&outcome.detail);
        Ok(Ending { events, outcome })
    }
}

fn check(channel: Channel, events: &[Event]) -> Result<(), Cause> {
    for event in events {
        let is_allowed = channel == Channel::Stdout || matches!(event, Event::Other(_));
        require!(is_allowed, "stderr was read as the agent's own output");
        if let Event::Usage(usage) = event {
            let cost = usage.cost_usd.unwrap_or_default();
            require!(cost.is_finite() && cost >= 0.0, "a cost of {cost}");
        }
    }
    Ok(())
}
