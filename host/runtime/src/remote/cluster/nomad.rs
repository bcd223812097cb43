//! An attempt as a Nomad job, seen from its relay.

use std::env;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wave_nomad::{BatchJob, Client, Config, Seen, Status};
use wave_plan::Cluster;

use super::door::Door;
use super::leftovers::Marker;
use super::pass::{Pass, passed_variables};
use crate::remote::{Attempt, Carrier, Home, Standing};

/// A node that has called this lately is running, so Nomad is not asked.
const RECENTLY: Duration = Duration::from_secs(2);
/// The length of one blocking query. The relay can do nothing else meanwhile.
const WAIT: Duration = Duration::from_secs(2);
/// The pause after a query that was not answered, or that found the job queued. Nomad allows an
/// address a hundred connections, and a wave may queue a thousand jobs.
const REST: Duration = Duration::from_secs(5);
/// A start that takes longer, as when an image is pulled, is worth telling of.
const USUAL_START: Duration = Duration::from_secs(60);
const KILL_GRACE: Duration = Duration::from_secs(15);

struct NomadCarrier {
    client: Client,
    job: BatchJob,
    /// The [`Pass`], until the node has it and Nomad has forgotten it.
    secret: Option<String>,
    door: Door,
    marker: Marker,
    seen: Seen,
    status: Status,
    status_since: Instant,
    rest_until: Instant,
}

/// Opens the attempt's door. Nothing is sent to Nomad yet.
pub(in crate::remote) fn carrier(
    cluster: &Cluster,
    attempt: &Attempt,
    home: Home,
) -> Result<Box<dyn Carrier>> {
    let mut config = Config::from_variables(|name| env::var(name).ok())?;
    config.namespace = cluster.namespace.clone().or(config.namespace);
    config.region = cluster.region.clone().or(config.region);

    let (address, host) = door_address(cluster, &config)?;
    let door = Door::open(address, &host, move |message| home.answer(message))?;
    let pass = Pass {
        url: door.url.clone(),
        certificate: door.certificate.clone(),
        credential: door.credential().into(),
        patience: attempt.patience,
        env: passed_variables(cluster)?,
    };
    let job = batch_job(cluster, attempt);
    let scope = serde_json::to_string(&(config.origin(), &config.region, &config.namespace))?;
    Ok(Box::new(NomadCarrier {
        client: Client::new(config)?,
        marker: Marker::place(&job.id, scope)?,
        job,
        secret: Some(serde_json::to_string(&pass)?),
        door,
        seen: Seen::default(),
        status: Status::Starting,
        status_since: Instant::now(),
        rest_until: Instant::now(),
    }))
}

fn batch_job(cluster: &Cluster, attempt: &Attempt) -> BatchJob {
    let program = cluster.wave_path.as_deref().unwrap_or("wave");
    BatchJob {
        id: attempt.id.clone(),
        name: attempt.title.clone(),
        datacenters: cluster.datacenters.clone(),
        driver: cluster.driver.clone(),
        image: cluster.image.clone(),
        // No shell is involved, but Nomad fills in variables.
        command: program.strip_prefix("~/").map_or(program.into(), |it| format!("${{HOME}}/{it}")),
        args: vec!["__remote".into(), "node".into()],
        cpu_mhz: cluster.cpu_mhz,
        memory_mb: cluster.memory_mb,
        kill_grace: KILL_GRACE,
    }
}

/// Where to listen, and the host that nodes call.
fn door_address(cluster: &Cluster, config: &Config) -> Result<(SocketAddr, String)> {
    let towards_nomad = || {
        own_address_towards(config.endpoint())
            .with_context(|| format!("cannot reach Nomad at {}", config.origin()))
    };
    let address = match cluster.listen {
        Some(address) => address,
        None => (towards_nomad()?, 0).into(),
    };
    let host = match &cluster.advertise {
        Some(host) => host.trim_matches(['[', ']']).to_owned(),
        None if address.ip().is_unspecified() => towards_nomad()?.to_string(),
        None => address.ip().to_string(),
    };
    Ok((address, host))
}

/// Connecting a UDP socket sends nothing. It only makes the system choose a route.
fn own_address_towards(endpoint: (String, u16)) -> Result<IpAddr> {
    let route = |peer: SocketAddr| {
        let any: IpAddr = if peer.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let socket = UdpSocket::bind((any, 0)).ok()?;
        socket.connect(peer).and_then(|()| socket.local_addr()).ok()
    };
    Ok(endpoint.to_socket_addrs()?.find_map(route).context("there is no route to it")?.ip())
}

impl NomadCarrier {
    /// Runs `ask`, unless it is time to rest. An error starts a rest.
    fn when_rested(&mut self, ask: fn(&mut Self) -> Result<()>) -> Result<()> {
        if Instant::now() < self.rest_until {
            return Ok(());
        }
        ask(self).inspect_err(|_| self.rest_until = Instant::now() + REST)
    }

    fn withdraw_secret(&mut self) -> Result<()> {
        self.client.withdraw_secret(&self.job.id)?;
        self.secret = None;
        Ok(())
    }

    fn look(&mut self) -> Result<()> {
        let status = match self.client.status(&self.job.id, &mut self.seen, WAIT) {
            // Nomad has the job, and keeps it through an outage.
            Err(error) if self.door.last_call().is_none() => Status::Blocked(error.to_string()),
            status => status?,
        };
        if matches!(status, Status::Blocked(_)) {
            self.rest_until = Instant::now() + REST;
        }
        self.note(status);
        Ok(())
    }

    fn note(&mut self, status: Status) {
        if status != self.status {
            (self.status, self.status_since) = (status, Instant::now());
        }
    }
}

impl Carrier for NomadCarrier {
    fn submit(&mut self) -> Result<()> {
        if let Some(secret) = &self.secret {
            self.client.submit(&self.job, secret)?;
        }
        if let Err(error) = self.marker.sweep(|id| Ok(self.client.remove(id)?)) {
            tracing::warn!("an earlier attempt's job was not removed: {error:#}");
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Standing> {
        if self.door.last_call().is_some_and(|call| call.elapsed() < RECENTLY) {
            self.note(Status::Running);
            if self.secret.is_some() {
                self.when_rested(Self::withdraw_secret)?;
            }
        } else {
            self.when_rested(Self::look)?;
        }
        Ok(match &self.status {
            Status::Starting if self.status_since.elapsed() > USUAL_START => {
                Standing::Waiting("Nomad is still setting the task up".into())
            }
            Status::Starting | Status::Running => Standing::Running,
            Status::Blocked(why) => Standing::Waiting(why.clone()),
            Status::Ended(how) => Standing::Gone(how.clone()),
        })
    }

    fn cancel(&mut self) -> Result<()> {
        let removed = self.client.remove(&self.job.id);
        self.door.close();
        removed?;
        self.marker.clear()
    }
}
