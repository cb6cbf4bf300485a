//! Utilisation, for which Intel has no file.
//!
//! The perf counters cover everyone's work but take a privilege. Without it the figure is the sum
//! over the clients that we may see. The time spent powered down can only prove that there was no
//! work, since the lightest keeps a GPU up. The clock proves nothing: any wait on a fence raises it.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use super::{
    Intel,
    clients::{self, Connection, Connections, has_run},
    gt, pmu,
};
use crate::{
    gpu::{Busy, Engine, Error, Fallback, Percent, Result},
    machine::{procfs::Search, runtime_pm},
    util::{ForkLocal, time, window::Window},
};

const SHORTEST_LOOK: Duration = Duration::from_millis(100);

/// Each window's rate has a figure for each kind of [`Work`].
#[derive(Default)]
pub struct Windows {
    pub pmu: pmu::Pmu,
    counted: Window<pmu::Counts, [Option<Percent>; 2]>,
    visible: Window<Usage, [Visible; 2]>,
    last_look: ForkLocal<Option<Look>>,
}

/// A look at the idle times, and whether every GT had been powered down since the one before.
#[derive(Clone)]
struct Look {
    time: Instant,
    idle: [Vec<u64>; 2],
    was_down: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Shaders,
    Video,
}

/// What any user can read.
#[derive(Clone)]
struct Usage {
    connections: Connections,
    /// For each kind of work, the milliseconds that its GTs have spent powered down. Empty unless
    /// every one tells.
    idle: [Vec<u64>; 2],
    /// The milliseconds that the whole device has spent suspended.
    suspended: Option<u64>,
    /// How often the perf counters have been opened. On xe they keep the GTs powered up.
    pmu_openings: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Visible {
    /// Every GT was powered down all the time.
    Idle,
    /// The sum over the connections that we may see.
    AtLeast(Percent),
    /// The kernel counts no client's time, as on a virtual function.
    Unknown,
}

impl Work {
    fn of(self, connection: &Connection) -> Option<Busy> {
        match self {
            Self::Shaders => connection.shaders(),
            Self::Video => connection.video,
        }
    }
}

/// For each kind of work, the milliseconds that its GTs have spent powered down.
fn idle_times(gpu: &Intel, gts: &[gt::Gt]) -> Result<[Vec<u64>; 2]> {
    let of_kind = |is_media: bool| -> Result<Vec<u64>> {
        let own = gts.iter().filter(|gt| gt.is_media == is_media);
        let times: Result<_> = own.map(|gt| gt.number(&gpu.driver.idle_time)).collect();
        Ok(times.optional()?.unwrap_or_default())
    };
    let shaders = of_kind(false)?;
    let video = if gts.iter().any(|gt| gt.is_media) { of_kind(true)? } else { shaders.clone() };
    Ok([shaders, video])
}

/// The connections that may have used an engine. A GPU that has been powered down since the last
/// look has run nothing, so the machine is not searched for new ones.
fn connections(gpu: &Intel, gts: &[gt::Gt]) -> Result<Connections> {
    let last = gpu.load.last_look.lock().clone();
    let was_down = match last {
        // The idle times are too coarse for a shorter span.
        Some(last) if time::since(last.time) < SHORTEST_LOOK => last.was_down,
        last => {
            let (idle, time) = (idle_times(gpu, gts)?, time::now());
            let was_down = last.is_some_and(|last| {
                (0..2).all(|work| was_idle(&last.idle[work], &idle[work], time - last.time))
            });
            *gpu.load.last_look.lock() = Some(Look { time, idle, was_down });
            was_down
        }
    };
    let search = if was_down { Search::Never } else { Search::Now };
    clients::read(gpu, search)
}

fn sample(gpu: &Intel) -> Result<Usage> {
    let gts = gt::all(gpu)?;
    let connections = connections(gpu, &gts)?;
    let suspended = runtime_pm::suspended_time(&gpu.card.pci.dir).ok();
    // These come last, nearest to the moment at which the window takes the time.
    let idle = idle_times(gpu, &gts)?;
    Ok(Usage { connections, idle, suspended, pmu_openings: gpu.load.pmu.openings() })
}

fn was_idle(before: &[u64], now: &[u64], length: Duration) -> bool {
    let length = length.as_millis() as u64;
    let is_idle = |(before, now): (&u64, &u64)| {
        // Both figures are cut to whole milliseconds, and reading one wakes the GT for a moment.
        let awake = length.saturating_sub(now.saturating_sub(*before)).saturating_sub(2);
        Percent::of(awake, length) == Ok(Percent::ZERO)
    };
    !now.is_empty() && now.len() == before.len() && before.iter().zip(now).all(is_idle)
}

/// `None` if the samples do not belong together.
fn between(work: Work, before: &Usage, now: &Usage, length: Duration) -> Option<Visible> {
    // The GPU's counters stand still or restart while it is suspended.
    if before.suspended != now.suspended || before.pmu_openings != now.pmu_openings {
        return None;
    }
    let earlier: BTreeMap<_, _> = before.connections.iter().map(|it| (it.id, it)).collect();
    let mut sum = None;
    for connection in now.connections.iter() {
        let Some(busy) = work.of(connection) else { continue };
        // A new connection has no rate yet.
        let start = earlier.get(&connection.id).and_then(|it| work.of(it)).unwrap_or(busy);
        let whole = match busy.elapsed.zip(start.elapsed) {
            Some((now, start)) => now.checked_sub(start)?,
            None => length.as_nanos() as u64,
        };
        // Clients that each use less than half a percent still add up.
        let ticks = busy.ticks.saturating_sub(start.ticks).min(whole);
        *sum.get_or_insert(0.0) += ticks as f64 / whole.max(1) as f64;
    }
    let percent = sum.map(|share: f64| (share.min(1.0) * 100.0).round() as u64);
    let idle = &now.idle[work as usize];
    Some(match percent {
        None | Some(0) if was_idle(&before.idle[work as usize], idle, length) => Visible::Idle,
        Some(percent) => Visible::AtLeast(Percent::new(percent).ok()?),
        None if now.connections.is_empty() && !idle.is_empty() => Visible::AtLeast(Percent::ZERO),
        None => Visible::Unknown,
    })
}

fn visible(gpu: &Intel, work: Work) -> Result<Visible> {
    let both = |before: &Usage, now: &Usage, length| {
        let of = |work| between(work, before, now, length);
        Some([of(Work::Shaders)?, of(Work::Video)?])
    };
    Ok(gpu.load.visible.rate(|| sample(gpu), both)?[work as usize])
}

/// The perf counters' figure, if we may have it and the GPU has an engine for such work.
fn counted(gpu: &Intel, work: Work) -> Option<Percent> {
    if !gpu.load.pmu.is_permitted(gpu) {
        return None;
    }
    let both = |before: &pmu::Counts, now: &pmu::Counts, _| {
        let figures = [now.since(before, Work::Shaders), now.since(before, Work::Video)];
        if figures == [None; 2] { None } else { Some(figures) }
    };
    gpu.load.counted.rate(|| gpu.load.pmu.sample(gpu), both).ok()?[work as usize]
}

pub fn utilization(gpu: &Intel, engine: Engine) -> Result<Percent> {
    let work = match engine {
        Engine::Graphics => Work::Shaders,
        // One engine does all these jobs, and nothing says which it is doing.
        Engine::Video | Engine::Encoder | Engine::Decoder | Engine::Jpeg => Work::Video,
        Engine::Memory => return Err(Error::NotSupported),
    };
    // Counters outlive their driver, and then stand still.
    if gpu.card.pci.is_lost() {
        return Err(Error::Lost);
    }
    // xe's counters keep the GPU awake, so they are opened only if it is not known to be idle.
    let counters_first = !gpu.driver.everything_wakes || gpu.load.pmu.is_open();
    if counters_first && let Some(percent) = counted(gpu, work) {
        return Ok(percent);
    }
    // Most machines never use the video engines, and there is no need to wait for a second sample.
    if work == Work::Video && !gpu.load.pmu.is_permitted(gpu) {
        let is_unused = |it: &Connection| it.video.is_some() && !has_run(it.video);
        if connections(gpu, &gt::all(gpu)?)?.iter().all(is_unused) {
            return Ok(Percent::ZERO);
        }
    }
    let visible = visible(gpu, work)?;
    if visible == Visible::Idle {
        return Ok(Percent::ZERO);
    }
    if !counters_first && let Some(percent) = counted(gpu, work) {
        return Ok(percent);
    }
    match visible {
        Visible::AtLeast(percent) => Ok(percent),
        _ => Err(Error::NotSupported),
    }
}

/// What to tell the user, if the figure may leave out some work.
pub fn caveat(gpu: &Intel) -> Option<&'static str> {
    const LOWER_BOUND: &str = "utilisation is a lower bound, which counts only the processes that \
        you may see: the perf counters, which count all, take root or CAP_PERFMON (on xe, Linux 6.15)";
    if gpu.load.pmu.is_permitted(gpu) { None } else { Some(LOWER_BOUND) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each connection's id and busy microseconds, and each GT's idle milliseconds.
    fn at(connections: &[(u64, u64)], idle: &[u64]) -> Usage {
        let connection = |&(id, microseconds): &(u64, u64)| Connection {
            id,
            render: Some(Busy { ticks: microseconds * 1000, elapsed: None }),
            ..Connection::default()
        };
        let connections = connections.iter().map(connection).collect();
        Usage {
            connections,
            idle: [idle.to_vec(), Vec::new()],
            suspended: Some(7),
            pmu_openings: 0,
        }
    }

    fn after_a_second(before: &Usage, now: &Usage) -> Option<Visible> {
        between(Work::Shaders, before, now, Duration::from_secs(1))
    }

    fn at_least(percent: u64) -> Option<Visible> {
        Some(Visible::AtLeast(Percent::new(percent).unwrap()))
    }

    #[test]
    fn only_the_idle_time_of_every_tile_proves_that_there_was_no_work() {
        let before = at(&[], &[5000, 5000]);
        assert_eq!(after_a_second(&before, &at(&[], &[5998, 6000])), Some(Visible::Idle));
        assert_eq!(after_a_second(&before, &at(&[], &[6000, 5020])), at_least(0));
        assert_eq!(after_a_second(&before, &at(&[], &[6000, 40])), at_least(0));
        assert_eq!(after_a_second(&before, &at(&[], &[])), Some(Visible::Unknown));
        let woken = Usage { suspended: Some(900), ..at(&[], &[6000, 6000]) };
        assert_eq!(after_a_second(&before, &woken), None);
    }

    #[test]
    fn connections_add_up_to_no_more_than_all_the_time() {
        let before = at(&[(1, 0), (2, 0), (3, 0)], &[0]);
        let sum = |now| after_a_second(&before, &at(now, &[20]));
        assert_eq!(sum(&[(1, 300_000), (2, 100_000), (4, 900_000)]), at_least(40));
        assert_eq!(sum(&[(1, 800_000), (2, 700_000)]), at_least(100));
        assert_eq!(sum(&[(1, 4000), (2, 4000), (3, 4000)]), at_least(1));
    }
}
