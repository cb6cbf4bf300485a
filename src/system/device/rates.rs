//! Utilisation, of the GPU and of each process, where it has to be derived from engine times.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use super::{Device, share_out};
use crate::{
    gpu::{
        Busy, Cost, Engine, EngineTimes, Error, Fallback, Load, Percent, ProcessUtilization,
        Reading, Result,
    },
    machine::fdinfo,
    util::{time, window::Window},
};

/// A window for each kind of caller, so that neither shortens the other's.
#[derive(Default)]
pub struct Windows {
    processes: Window<Arc<[EngineTimes]>, Shares>,
    load: Window<Arc<[EngineTimes]>, Shares>,
    video: Window<Arc<[EngineTimes]>, Shares>,
}

/// How busy each pid kept the engines, in percent and in the order of [`engines`].
#[derive(Clone)]
struct Shares {
    by_pid: BTreeMap<u32, [u32; 4]>,
    period: Duration,
    end: SystemTime,
}

const GRAPHICS: usize = 0;
const ENCODER: usize = 1;
const DECODER: usize = 2;
const JPEG: usize = 3;

fn engines(times: &EngineTimes) -> [Busy; 4] {
    [times.graphics, times.encoder, times.decoder, times.jpeg]
}

fn saturated(percent: u32) -> Percent {
    // Several rings of one engine can together be busy for longer than the time that passed.
    Percent::new(percent.min(100).into()).unwrap_or_default()
}

impl Shares {
    /// A connection that is in only one of the two samples has no rate yet.
    fn between(before: &[EngineTimes], after: &[EngineTimes], period: Duration) -> Self {
        let before: BTreeMap<_, _> = before.iter().map(|times| (times.client, times)).collect();
        let mut by_pid = BTreeMap::<u32, [u32; 4]>::new();
        for after in after {
            let Some(before) = before.get(&after.client) else { continue };
            let sums = by_pid.entry(after.pid).or_default();
            for (engine, sum) in sums.iter_mut().enumerate() {
                *sum +=
                    fdinfo::share(engines(before)[engine], engines(after)[engine], period).get();
            }
        }
        Self { by_pid, period, end: time::wall_clock() }
    }

    fn total(&self, engine: usize) -> u32 {
        self.by_pid.values().map(|shares| shares[engine]).sum()
    }

    /// Scales an engine's shares down if they come to more than `most`. Jobs that run side by side
    /// are each charged all the time.
    fn limit(&mut self, engine: usize, most: u32) {
        if self.total(engine) > most {
            let weights: Vec<f64> = self.by_pid.values().map(|own| own[engine].into()).collect();
            for (own, part) in self.by_pid.values_mut().zip(share_out::split(most, &weights)) {
                own[engine] = part;
            }
        }
    }
}

impl Device {
    /// The shares since the last call. The first call waits for a second sample only if some
    /// process has ever used one of the `wanted` engines.
    fn shares(
        &self,
        window: &Window<Arc<[EngineTimes]>, Shares>,
        wanted: &[usize],
    ) -> Result<Shares> {
        let has_run =
            |times: &EngineTimes| wanted.iter().any(|&engine| engines(times)[engine].ticks > 0);
        window.rate_or_shortcut(
            || self.0.readings.engine_times().map(Arc::from),
            |before, after, period| Some(Shares::between(before, after, period)),
            |all| {
                if all.iter().any(has_run) {
                    None
                } else {
                    Some(Shares::between(&[], &[], Duration::ZERO))
                }
            },
        )
    }

    /// The processes that used an engine since the last call, by pid. Their loads add up to no more
    /// than the GPU's. Work that the kernel does not time, such as HIP's, gets the load that timed
    /// work does not explain; a process is left out if its part of that cannot be told. The first
    /// call may take 0.2 s.
    #[doc(alias = "nvmlDeviceGetProcessUtilization")]
    pub fn process_utilization(&self) -> Result<Vec<ProcessUtilization>> {
        let readings = &self.0.readings;
        if self.gpu().is_nvml() {
            return readings.process_utilization();
        }
        let timed = self.timed_shares();
        let occupants = readings.occupancy().unwrap_or_default();
        if occupants.is_empty() && timed.as_ref().is_ok_and(|timed| timed.by_pid.is_empty()) {
            return Ok(Vec::new());
        }
        // Before any error is passed on, so that both figures wait for their second sample together.
        let load = readings.utilization(Engine::Graphics).ok().map(Percent::get);
        let mut shares = timed?;
        let counted = shares.by_pid.clone();

        shares.limit(GRAPHICS, load.unwrap_or(100));
        let unexplained = load.unwrap_or(100) - shares.total(GRAPHICS);
        let parts = match load {
            Some(_) => share_out::among(&occupants, unexplained),
            None => share_out::cores_held(&occupants, unexplained),
        };
        for (pid, part) in parts {
            shares.by_pid.entry(pid).or_default()[GRAPHICS] += part;
        }
        if shares.total(ENCODER) + shares.total(DECODER) > 0 {
            let block = readings.utilization(Engine::Video).map_or(100, Percent::get);
            shares.limit(ENCODER, block);
            shares.limit(DECODER, block);
        }
        shares.limit(JPEG, 100);

        let mut busy = Vec::new();
        for (pid, own) in shares.by_pid {
            if own != [0; 4] {
                let mut process = ProcessUtilization::counted(pid, shares.end, own.map(saturated));
                process.is_derived =
                    own[GRAPHICS] != counted.get(&pid).map_or(0, |it| it[GRAPHICS]);
                busy.push(process);
            }
        }
        Ok(busy)
    }

    /// Each process's shares as the driver counts them.
    fn timed_shares(&self) -> Result<Shares> {
        self.measured_shares()
            .or_try(|| self.shares(&self.0.windows.processes, &[GRAPHICS, ENCODER, DECODER, JPEG]))
    }

    /// The shares from a driver that works them out itself, and gives no busy times.
    fn measured_shares(&self) -> Result<Shares> {
        let processes = self.0.readings.process_utilization()?;
        let end = processes.first().map_or_else(time::wall_clock, |first| first.time);
        let shares = |of: &ProcessUtilization| {
            (of.pid, [of.graphics, of.encoder, of.decoder, of.jpeg].map(Percent::get))
        };
        Ok(Shares { by_pid: processes.iter().map(shares).collect(), period: Duration::ZERO, end })
    }

    /// How busy an engine is. A video engine that the hardware does not measure alone is derived,
    /// as is a shared virtual function's load, from the engine times of the processes that the caller may see.
    #[doc(alias = "nvmlDeviceGetUtilizationRates", alias = "nvmlDeviceGetEncoderUtilization")]
    pub fn utilization(&self, engine: Engine) -> Result<Load> {
        self.0.readings.utilization(engine).map(measured).or_try(|| match engine {
            _ if !self.gpu().sums_processes_for(engine) => Err(Error::NotSupported),
            Engine::Encoder => self.video_utilization(ENCODER),
            Engine::Decoder => self.video_utilization(DECODER),
            Engine::Jpeg => self.video_utilization(JPEG),
            Engine::Graphics => self.load_from_processes(),
            Engine::Memory | Engine::Video => Err(Error::NotSupported),
        })
    }

    /// The sum over the processes, which is a lower bound.
    fn load_from_processes(&self) -> Result<Load> {
        let timed = self.shares(&self.0.windows.load, &[GRAPHICS]);
        let shares = timed.or_try(|| self.measured_shares())?;
        let occupants = self.0.readings.occupancy().unwrap_or_default();
        let held: f64 = occupants.iter().filter_map(|occupant| occupant.cores).sum();
        let busy = saturated(shares.total(GRAPHICS) + (held * 100.0).round() as u32);
        // It would pass for free while a job that nothing measures fills it.
        if busy == Percent::ZERO && occupants.iter().any(|occupant| occupant.cores.is_none()) {
            return Err(Error::NotSupported);
        }
        Ok(Load { busy, period: shares.period })
    }

    fn video_utilization(&self, engine: usize) -> Result<Load> {
        // The load of the block that both encodes and decodes. JPEG has a block of its own.
        let block = match engine {
            JPEG => None,
            _ => self.0.readings.utilization(Engine::Video).optional()?,
        };
        let has_times = self.gpu().cost(Reading::EngineTimes) != Cost::Absent;
        if block == Some(Percent::ZERO) || has_times && self.0.readings.is_unused() {
            return Ok(measured(Percent::ZERO));
        }
        let shares = self.shares(&self.0.windows.video, &[ENCODER, DECODER, JPEG]);
        let shares = shares.or_try(|| self.derive(|| self.measured_shares()));
        let Some(block) = block else {
            let shares = shares?;
            return Ok(Load { busy: saturated(shares.total(engine)), period: shares.period });
        };
        // The block's load covers everyone's work. The processes only tell which job it is doing.
        let Some(shares) = shares.optional()? else { return Ok(measured(block)) };
        let busier = shares.total(ENCODER).max(shares.total(DECODER));
        // If none explains the load, it may be either.
        let part = (block.get() * shares.total(engine)).checked_div(busier);
        Ok(measured(part.map_or(block, saturated)))
    }
}

/// The hardware's own figure, whose period the firmware does not tell.
fn measured(busy: Percent) -> Load {
    Load { busy, period: Duration::ZERO }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(pid: u32, client: u64, milliseconds: u64) -> EngineTimes {
        let graphics = Busy { ticks: milliseconds * 1_000_000, elapsed: None };
        EngineTimes { pid, client, graphics, ..EngineTimes::default() }
    }

    #[test]
    fn a_process_is_the_sum_of_the_connections_in_both_readings() {
        let before = [times(7, 1, 100), times(7, 2, 0), times(8, 3, 50), times(9, 4, 900)];
        let after = [
            times(7, 1, 500),
            times(7, 2, 200),
            times(8, 3, 50),
            times(9, 4, 10),
            times(10, 5, 999),
        ];
        let shares = Shares::between(&before, &after, Duration::from_secs(2));
        assert_eq!(Vec::from_iter(shares.by_pid), [(7, [30, 0, 0, 0]), (8, [0; 4]), (9, [0; 4])]);
    }

    #[test]
    fn cycles_are_measured_against_their_own_clock() {
        let at = |ticks, elapsed| EngineTimes {
            decoder: Busy { ticks, elapsed: Some(elapsed) },
            ..times(1, 1, 0)
        };
        let shares = Shares::between(&[at(10, 1000)], &[at(60, 1200)], Duration::from_secs(1));
        assert_eq!(shares.total(DECODER), 25);
    }
}
