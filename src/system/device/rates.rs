//! Utilisation, of the GPU and of each process, where it has to be derived from engine times.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use super::Device;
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

    /// The processes that used an engine since the last call, by pid. Work that bypasses the
    /// kernel's scheduler, as HIP's does, is seen only on Vega and Instinct, as the share of the
    /// cores that it holds. The first call may take 0.1 s.
    #[doc(alias = "nvmlDeviceGetProcessUtilization")]
    pub fn process_utilization(&self) -> Result<Vec<ProcessUtilization>> {
        if let Some(measured) = self.0.readings.process_utilization().optional()? {
            return Ok(measured);
        }
        let all = [GRAPHICS, ENCODER, DECODER, JPEG];
        let Shares { mut by_pid, end: time, .. } = self.shares(&self.0.windows.processes, &all)?;
        for (pid, share) in self.0.readings.occupancy().unwrap_or_default() {
            by_pid.entry(pid).or_default()[GRAPHICS] += share.get();
        }
        let mut busy = Vec::new();
        for (pid, shares) in by_pid {
            if shares != [0; 4] {
                let [graphics, encoder, decoder, jpeg] = shares.map(saturated);
                busy.push(ProcessUtilization { pid, time, graphics, encoder, decoder, jpeg });
            }
        }
        Ok(busy)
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

    /// The sum over the processes that the caller may see, which is a lower bound.
    fn load_from_processes(&self) -> Result<Load> {
        let derived = || {
            let shares = self.shares(&self.0.windows.load, &[GRAPHICS])?;
            let occupancy = self.0.readings.occupancy().unwrap_or_default();
            let held: u32 = occupancy.iter().map(|(_, share)| share.get()).sum();
            Ok(Load { busy: saturated(shares.total(GRAPHICS) + held), period: shares.period })
        };
        derived().or_try(|| self.sum_of_measured(GRAPHICS))
    }

    /// An engine's load from a driver that gives each process's share, and no busy times.
    fn sum_of_measured(&self, engine: usize) -> Result<Load> {
        let processes = self.0.readings.process_utilization()?;
        let share =
            |of: &ProcessUtilization| [of.graphics, of.encoder, of.decoder, of.jpeg][engine];
        Ok(measured(saturated(processes.iter().map(|process| share(process).get()).sum())))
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
        let shares = self.shares(&self.0.windows.video, &[ENCODER, DECODER, JPEG]).optional()?;
        match shares {
            Some(shares)
                if block.is_none() || shares.total(ENCODER) + shares.total(DECODER) > 0 =>
            {
                Ok(Load { busy: saturated(shares.total(engine)), period: shares.period })
            }
            // No process that we can see explains the block's load, so it may be doing either job.
            _ => match block {
                Some(busy) => Ok(measured(busy)),
                None => self.derive(|| self.sum_of_measured(engine)),
            },
        }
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
