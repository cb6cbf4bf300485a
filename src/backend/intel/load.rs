//! Utilisation, for which Intel has no file.
//!
//! The perf counters cover everyone's work but take a privilege. Without it the load lies between
//! the sum over the clients that we may see and the time for which the GPU was powered up. The sum
//! is the better figure, since the lightest work keeps a GPU up and any wait on a fence raises its
//! clock. But a GPU that is up for no client of ours is running someone else's work.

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
/// In percent. Our own reads power a GPU up for less time than this, and schedulers take one with
/// less load for free.
const SLIGHT: u32 = 10;

/// Each window's rate has a figure for each kind of [`Work`].
#[derive(Default)]
pub struct Windows {
    pub pmu: pmu::Pmu,
    counted: Window<Counted, [Option<Percent>; 2]>,
    visible: Window<Usage, [Visible; 2]>,
    last_look: ForkLocal<Option<Look>>,
}

/// The perf counters, and the idle times of the same moment.
type Counted = (pmu::Counts, [Vec<u64>; 2]);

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
    /// For each kind of work, whether one of its GTs runs faster than it does without work.
    is_clock_raised: [bool; 2],
    has_media_gt: bool,
    is_in_container: bool,
    /// The milliseconds that the whole device has spent suspended.
    suspended: Option<u64>,
    /// How often the perf counters have been opened. On xe they keep the GTs powered up.
    pmu_openings: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Visible {
    /// Every GT was powered down all the time.
    Idle,
    Estimate(Percent),
    /// The kernel counts neither a client's time nor the idle time, as on a virtual function.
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
    let is_raised = |is_media| gts.iter().any(|gt| gt.is_media == is_media && is_raised(gpu, gt));
    let is_clock_raised = [is_raised(false), is_raised(true)];
    let has_media_gt = gts.iter().any(|gt| gt.is_media);
    let is_in_container = !gpu.procfs.has_host_pids();
    // These come last, nearest to the moment at which the window takes the time.
    let idle = idle_times(gpu, &gts)?;
    let pmu_openings = gpu.load.pmu.openings();
    Ok(Usage {
        connections,
        idle,
        is_clock_raised,
        has_media_gt,
        is_in_container,
        suspended,
        pmu_openings,
    })
}

fn is_raised(gpu: &Intel, gt: &gt::Gt) -> bool {
    // The settable floor is left aside: benchmarks lock it at the top.
    let [_, efficient] = &gpu.driver.resting_clocks;
    let resting = || gt.number(efficient).unwrap_or(0);
    gt.number(&gpu.driver.clock).is_ok_and(|now| now > 0 && now > resting())
}

/// The percentage of the time for which the busiest GT was powered up. No engine ran for longer.
fn time_up(before: &[u64], now: &[u64], length: Duration) -> u32 {
    let down = before.iter().zip(now).map(|(before, now)| now.saturating_sub(*before)).min();
    let length = length.as_millis() as u64;
    Percent::of(length.saturating_sub(down.unwrap_or(0)), length).map_or(100, Percent::get)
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

/// The sum over the connections that we may see, in percent. `None` if the kernel counts for none.
fn seen(work: Work, before: &Usage, now: &Usage, length: Duration) -> Result<Option<u32>> {
    let earlier: BTreeMap<_, _> = before.connections.iter().map(|it| (it.id, it)).collect();
    let mut sum = None;
    for connection in now.connections.iter() {
        let Some(busy) = work.of(connection) else { continue };
        // A new connection has no rate yet.
        let start = earlier.get(&connection.id).and_then(|it| work.of(it)).unwrap_or(busy);
        let whole = match busy.elapsed.zip(start.elapsed) {
            Some((now, start)) => now.checked_sub(start).ok_or(Error::Unavailable)?,
            None => length.as_nanos() as u64,
        };
        // Clients that each use less than half a percent still add up.
        let ticks = busy.ticks.saturating_sub(start.ticks).min(whole);
        *sum.get_or_insert(0.0) += ticks as f64 / whole.max(1) as f64;
    }
    Ok(sum.map(|share: f64| (share.min(1.0) * 100.0).round() as u32))
}

/// `None` if the samples do not belong together.
fn between(work: Work, before: &Usage, now: &Usage, length: Duration) -> Option<Visible> {
    // The GPU's counters stand still or restart while it is suspended.
    if before.suspended != now.suspended || before.pmu_openings != now.pmu_openings {
        return None;
    }
    let kind = work as usize;
    let (idle_before, idle) = (&before.idle[kind], &now.idle[kind]);
    let own = seen(work, before, now, length).ok()?;
    if own.is_none() && idle.is_empty() {
        return Some(Visible::Unknown);
    }
    let own = own.unwrap_or(0);
    if own == 0 && was_idle(idle_before, idle, length) {
        return Some(Visible::Idle);
    }
    let up = time_up(idle_before, idle, length);
    let explained = match work {
        _ if now.has_media_gt => own,
        Work::Shaders => own + seen(Work::Video, before, now, length).ok()?.unwrap_or(0),
        // Where both kinds share a GT, work that we cannot see is put down to the shaders.
        Work::Video => 100,
    };
    // A GT that never powers down, and rests at its lowest clocks, is being held up without work.
    let is_at_work =
        before.is_clock_raised[kind] || now.is_clock_raised[kind] || (SLIGHT..100).contains(&up);
    // On a desktop, light work of the user's own is the likelier cause.
    let is_unexplained = explained == 0 || now.is_in_container && explained < SLIGHT;
    let percent = if is_at_work && is_unexplained { up } else { own.min(up.max(1)) };
    Some(Visible::Estimate(Percent::new(percent.into()).ok()?))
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
    let sample = || {
        let gts = gt::all(gpu)?;
        Ok((gpu.load.pmu.sample(gpu)?, idle_times(gpu, &gts)?))
    };
    let both = |before: &Counted, now: &Counted, length| {
        let figures = [Work::Shaders, Work::Video].map(|work| {
            // Engines that work at the same time are each counted.
            let up = time_up(&before.1[work as usize], &now.1[work as usize], length);
            Percent::new(now.0.since(&before.0, work)?.get().min(up.max(1)).into()).ok()
        });
        if figures == [None; 2] { None } else { Some(figures) }
    };
    gpu.load.counted.rate(sample, both).ok()?[work as usize]
}

pub fn utilization(gpu: &Intel, engine: Engine) -> Result<Percent> {
    let work = match engine {
        Engine::Graphics => Work::Shaders,
        // One engine does both jobs, and nothing says which it is doing.
        Engine::Video | Engine::Encoder | Engine::Decoder => Work::Video,
        Engine::Memory | Engine::Jpeg => return Err(Error::NotSupported),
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
        let gts = gt::all(gpu)?;
        // A GT of their own shows anyone's work.
        if gts.iter().all(|gt| !gt.is_media) && connections(gpu, &gts)?.iter().all(is_unused) {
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
        Visible::Estimate(percent) => Ok(percent),
        _ => Err(Error::NotSupported),
    }
}

/// What to tell the user, if the figure is an estimate.
pub fn caveat(gpu: &Intel) -> Option<&'static str> {
    const NO_RIGHT: &str = "utilisation is an estimate, from the processes that you may see and \
        the time powered up: the perf counters take root or CAP_PERFMON (on xe, Linux 6.15)";
    const REFUSED: &str = "utilisation is an estimate, from the processes that you may see and \
        the time powered up: a seccomp filter, a user namespace or OMNIVML_THREADS bars the perf counters";
    if gpu.load.pmu.is_permitted(gpu) {
        None
    } else if pmu::Pmu::is_entitled(gpu) {
        Some(REFUSED)
    } else {
        Some(NO_RIGHT)
    }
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
            is_clock_raised: [false; 2],
            has_media_gt: false,
            is_in_container: false,
            suspended: Some(7),
            pmu_openings: 0,
        }
    }

    fn after_a_second(before: &Usage, now: &Usage) -> Option<Visible> {
        between(Work::Shaders, before, now, Duration::from_secs(1))
    }

    fn estimate(percent: u64) -> Option<Visible> {
        Some(Visible::Estimate(Percent::new(percent).unwrap()))
    }

    #[test]
    fn only_the_idle_time_of_every_tile_proves_that_there_was_no_work() {
        let before = at(&[], &[5000, 5000]);
        assert_eq!(after_a_second(&before, &at(&[], &[5998, 6000])), Some(Visible::Idle));
        assert_eq!(after_a_second(&before, &at(&[], &[6000, 5020])), estimate(98));
        assert_eq!(after_a_second(&before, &at(&[], &[6000, 40])), estimate(0));
        assert_eq!(after_a_second(&before, &at(&[], &[])), Some(Visible::Unknown));
        let woken = Usage { suspended: Some(900), ..at(&[], &[6000, 6000]) };
        assert_eq!(after_a_second(&before, &woken), None);
    }

    #[test]
    fn connections_add_up_to_no_more_than_all_the_time() {
        let before = at(&[(1, 0), (2, 0), (3, 0)], &[0]);
        let sum = |now| after_a_second(&before, &at(now, &[0]));
        assert_eq!(sum(&[(1, 300_000), (2, 100_000), (4, 900_000)]), estimate(40));
        assert_eq!(sum(&[(1, 800_000), (2, 700_000)]), estimate(100));
        assert_eq!(sum(&[(1, 4000), (2, 4000), (3, 4000)]), estimate(1));
    }

    #[test]
    fn two_engines_are_busy_for_no_longer_than_the_gpu_is_up() {
        let before = at(&[(1, 0), (2, 0)], &[0]);
        assert_eq!(
            after_a_second(&before, &at(&[(1, 450_000), (2, 450_000)], &[550])),
            estimate(45)
        );
    }

    #[test]
    fn our_own_reads_are_no_work() {
        assert_eq!(after_a_second(&at(&[], &[0]), &at(&[], &[970])), estimate(0));
    }
}
