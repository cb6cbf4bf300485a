//! The replies in a capture.
//!
//! The file's first line names the host. Each other line is a query, the microsecond at which it was
//! asked, and the reply in hex or the word for its failure, with tabs between. A query has a line for
//! each of two moments. The later is replayed, and counters go on rising as they did between the two.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use super::{Connection, Host, Transport};
use crate::{
    backend::wddm::{
        query::{Adl, COUNTER_ROW, Counter, Query, Statistic, Sysman},
        reply,
    },
    gpu::{Error, Result},
    machine::Dir,
    util::time,
};

pub const FILE: &str = "wddm.tsv";
const SIZE_LIMIT: u64 = 16 << 20;
pub const HOSTS: [(&str, Host); 2] = [("windows", Host::Windows), ("wsl", Host::Wsl)];
pub const FAILURES: [(&str, Error); 5] = [
    ("unsupported", Error::NotSupported),
    ("unavailable", Error::Unavailable),
    ("denied", Error::NoPermission),
    ("lost", Error::Lost),
    ("exhausted", Error::Exhausted),
];

struct Moment {
    time: Duration,
    reply: Result<Vec<u8>>,
}

pub struct Replay {
    host: Host,
    replies: BTreeMap<String, Vec<Moment>>,
    start: Instant,
}

impl Replay {
    pub fn open(root: &Dir) -> Result<Self> {
        Self::parse(&String::from_utf8_lossy(&root.whole(FILE, SIZE_LIMIT)?))
    }

    /// A line that cannot be understood is a query that was never asked.
    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = text.lines();
        let first = lines.next();
        let host = HOSTS.iter().find(|(name, _)| first == Some(name)).ok_or(Error::NotSupported)?.1;
        let mut replies = BTreeMap::<String, Vec<Moment>>::new();
        for (query, moment) in lines.filter_map(parse_line) {
            replies.entry(query.to_owned()).or_default().push(moment);
        }
        Ok(Self { host, replies, start: time::now() })
    }
}

fn parse_line(line: &str) -> Option<(&str, Moment)> {
    let (query, rest) = line.split_once('\t')?;
    let (microseconds, reply) = rest.split_once('\t')?;
    let reply = match FAILURES.iter().find(|(word, _)| *word == reply) {
        Some((_, failure)) => Err(*failure),
        None => {
            let byte = |at| u8::from_str_radix(reply.get(at..at + 2)?, 16).ok();
            Ok((0..reply.len()).step_by(2).map(byte).collect::<Option<_>>()?)
        }
    };
    Some((query, Moment { time: Duration::from_micros(microseconds.parse().ok()?), reply }))
}

impl Transport for Replay {
    fn host(&self) -> Host {
        self.host
    }

    fn connect(&self) -> Result<Box<dyn Connection + '_>> {
        Ok(Box::new(Playing { replay: self, time: time::now() }))
    }
}

struct Playing<'a> {
    replay: &'a Replay,
    time: Instant,
}

impl Connection for Playing<'_> {
    fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        let Some(moments) = self.replay.replies.get(&query.to_string()) else {
            let Query::Adl(address, Adl::SampledLog) = query else {
                return Err(Error::NotSupported);
            };
            // Earlier releases recorded only snapshots.
            let sensors = reply::log_snapshot(&self.ask(Query::Adl(address, Adl::LogSnapshot))?)?;
            let words = [0; 4].into_iter().chain(sensors.into_iter().flat_map(<[u32; 2]>::from));
            return Ok(words.flat_map(u32::to_le_bytes).collect());
        };
        let (first, last) = (&moments[0], &moments[moments.len() - 1]);
        let mut reply = last.reply.clone()?;
        let earlier = match &first.reply {
            Ok(earlier) if first.time < last.time => earlier,
            _ => return Ok(reply),
        };
        let periods = (self.time - self.replay.start).div_duration_f64(last.time - first.time);
        let offsets: &[usize] = match query {
            Query::Statistics(_, Statistic::Node(_) | Statistic::ThreadNode { .. }) => &[0],
            Query::Sysman(_, Sysman::Energy) => &[0, 8],
            Query::Sysman(_, Sysman::Bandwidth) => &[0, 8, 24],
            Query::Counter(Counter::RunningTime) => {
                let earlier = earlier.as_chunks::<COUNTER_ROW>().0.iter();
                let by_name: BTreeMap<_, _> = earlier.map(|row| (&row[8..], row)).collect();
                for row in reply.as_chunks_mut::<COUNTER_ROW>().0 {
                    if let Some(&earlier) = by_name.get(&row[8..]) {
                        advance(row, earlier, 0, periods);
                    }
                }
                &[]
            }
            _ => &[],
        };
        for &offset in offsets {
            advance(&mut reply, earlier, offset, periods);
        }
        Ok(reply)
    }

    fn time(&self) -> Instant {
        self.time
    }
}

/// Raises the counter at `offset` by `periods` times its rise since the `earlier` reply.
fn advance(reply: &mut [u8], earlier: &[u8], offset: usize, periods: f64) {
    if let (Ok(before), Ok(after)) = (reply::u64_at(earlier, offset), reply::u64_at(reply, offset))
    {
        let rise = (after.saturating_sub(before) as f64 * periods) as u64;
        reply[offset..offset + 8].copy_from_slice(&after.saturating_add(rise).to_le_bytes());
    }
}
