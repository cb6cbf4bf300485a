//! Records the replies for `omnivml capture`, in the format that `transport/replay.rs` describes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    query::{Adl, COUNTER_ROW, Luid, Property, Query},
    reply::{self, ADAPTER_ROW},
    transport::{self, Connection, Host, Transport, replay},
};
use crate::{
    backend::support::Files,
    gpu::{Cost, Gpu, Reading, Result},
    machine::Machine,
    util::{ForkLocal, time},
};

/// The time between the two moments.
const PAUSE: Duration = Duration::from_millis(500);

/// A transport that notes what it is asked, so that the queries need no list.
struct Watched {
    transport: Arc<dyn Transport>,
    queries: ForkLocal<Vec<Query>>,
}

struct Watching<'a>(&'a Watched, Box<dyn Connection + 'a>);

impl Transport for Watched {
    fn host(&self) -> Host {
        self.transport.host()
    }

    fn connect(&self) -> Result<Box<dyn Connection + '_>> {
        Ok(Box::new(Watching(self, self.transport.connect()?)))
    }
}

impl Connection for Watching<'_> {
    fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        let mut queries = self.0.queries.lock();
        if !queries.contains(&query) {
            queries.push(query);
        }
        self.1.ask(query)
    }

    fn time(&self) -> Instant {
        self.1.time()
    }
}

pub fn record(machine: &Machine) -> Result<Files> {
    let Some(transport) = transport::open(&machine.root)? else { return Ok(Vec::new()) };
    let watched = Arc::new(Watched { transport: transport.clone(), queries: ForkLocal::new() });
    let mut files = Files::new();
    for adapter in super::adapters(&(watched.clone() as Arc<dyn Transport>))? {
        // Each layer alone, or the upper would hide what the lower replies.
        for layer in [&*adapter as &dyn Gpu, &*super::vendor_layer(&adapter)] {
            layer.name();
            for reading in Reading::all(1) {
                let cost = layer.cost(reading);
                if cost == Cost::Free || cost.wakes() && !adapter.is_asleep()? {
                    let _ = reading.take(layer);
                } else if cost.wakes() {
                    layer.has(reading)?;
                }
            }
        }
        adapter.autosuspend_delay();
        // Only real cards can show whether the top of the power's range is the power limit.
        if adapter.identity.pci.vendor_id == super::AMD && !adapter.is_asleep()? {
            let _ = adapter.ask(Query::Adl(adapter.address(), Adl::SensorRanges));
        }
        for process in adapter.processes().unwrap_or_default() {
            let pid = process.pid;
            files.push((format!("proc/{pid}/cmdline"), format!("process-{pid}\0").into_bytes()));
        }
    }
    let queries = watched.queries.lock().clone();
    if !queries.is_empty() {
        files.push((replay::FILE.into(), two_moments(&*transport, &queries)?.into_bytes()));
    }
    Ok(files)
}

fn two_moments(transport: &dyn Transport, queries: &[Query]) -> Result<String> {
    let host = replay::HOSTS.iter().find(|(_, host)| *host == transport.host());
    let mut text = format!("{}\n", host.map_or("", |(name, _)| name));
    let (start, mut luids) = (time::now(), Luids::default());
    for pause in [Duration::ZERO, PAUSE] {
        time::sleep(pause);
        for &query in queries {
            let mut connection = transport.connect()?;
            let reply = connection.ask(query);
            let microseconds = (connection.time() - start).as_micros();
            let reply = match reply {
                Ok(bytes) => {
                    luids.in_reply(query, bytes).iter().map(|byte| format!("{byte:02x}")).collect()
                }
                Err(error) => {
                    let known = replay::FAILURES.iter().find(|(_, failure)| *failure == error);
                    known.unwrap_or(&replay::FAILURES[0]).0.to_owned()
                }
            };
            text += &format!("{}\t{microseconds}\t{reply}\n", luids.in_query(query));
        }
    }
    Ok(text)
}

/// Replaces each LUID with its number in the order met.
#[derive(Default)]
struct Luids(Vec<Luid>);

impl Luids {
    fn alias(&mut self, luid: Luid) -> Luid {
        if !self.0.contains(&luid) {
            self.0.push(luid);
        }
        Luid(self.0.iter().take_while(|&&known| known != luid).count() as u64 + 1)
    }

    fn in_query(&mut self, query: Query) -> Query {
        match query {
            Query::Info(luid, info) => Query::Info(self.alias(luid), info),
            Query::Statistics(luid, statistic) => Query::Statistics(self.alias(luid), statistic),
            Query::Threads(luid) => Query::Threads(self.alias(luid)),
            other => other,
        }
    }

    fn in_reply(&mut self, query: Query, mut bytes: Vec<u8>) -> Vec<u8> {
        match query {
            Query::Adapters => {
                for row in bytes.as_chunks_mut::<ADAPTER_ROW>().0 {
                    let Luid(alias) = self.alias(Luid(reply::u64_at(row, 4).unwrap_or(0)));
                    row[..4].fill(0);
                    row[4..12].copy_from_slice(&alias.to_le_bytes());
                }
                bytes
            }
            // The file's comments are the user's.
            Query::AddedIds => {
                let ids = reply::added_ids(&bytes).into_iter();
                ids.flat_map(|id| format!("{id:#x},\n").into_bytes()).collect()
            }
            // The rest of a child's id names the user's monitor.
            Query::Device(_, _, Property::CHILDREN) => {
                let ids: String =
                    reply::enumerators(&bytes).iter().map(|it| format!("{it}\\\0")).collect();
                ids.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Query::Counter(_) => {
                let mut rows = Vec::new();
                for row in bytes.as_chunks::<COUNTER_ROW>().0 {
                    let Some(instance) = reply::instance(row) else { continue };
                    let name = String::from_utf8_lossy(&row[8..]);
                    let rest = name.split_once("_phys_").unwrap_or_default().1;
                    let (pid, Luid(alias)) = (instance.pid, self.alias(instance.luid));
                    let name = format!("pid_{pid}_luid_0x00000000_0x{alias:08X}_phys_{rest}");
                    rows.extend(reply::counter_row(&name, instance.value));
                }
                rows
            }
            _ => bytes,
        }
    }
}
