//! The sleep rules over a fake GPU and a clock that the tests drive.
#![allow(clippy::disallowed_types, reason = "nothing here forks")]

use std::{
    rc::Rc,
    sync::{Arc, Mutex, MutexGuard},
};

use super::*;
use crate::simulation::{self, Stopwatch};

const DELAY: Duration = Duration::from_secs(5);

/// A GPU that suspends once it has been left alone for [`DELAY`], and then refuses its sensors.
#[derive(Default)]
struct Fake {
    identity: Identity,
    hardware: Arc<Mutex<Hardware>>,
}

#[derive(Default)]
struct Hardware {
    last_use: Option<Instant>,
    wakes: u32,
    status_reads: u32,
    load: u64,
    finished_jobs: u64,
    lacks_proof: bool,
    /// Until when it refuses its sensors.
    reset_ends: Option<Instant>,
    is_garbled: bool,
    is_unplugged: bool,
    presence_checks: u32,
    /// Sensor reads that met it asleep. On many kernels each would have woken it.
    reads_asleep: u32,
    /// How long the count of work takes to read.
    look_takes: Duration,
    /// Whether the load reads 0, as an Arc's does when it is that of a client not yet found.
    hides_load: bool,
}

impl Hardware {
    fn is_asleep(&self) -> bool {
        self.load == 0 && self.last_use.is_none_or(|last| time::since(last) > DELAY)
    }
}

impl Fake {
    fn sensor(&self) -> Result<MutexGuard<'_, Hardware>> {
        let mut hardware = self.hardware.lock().unwrap();
        if hardware.is_asleep() {
            hardware.reads_asleep += 1;
            return Err(Error::Unavailable);
        }
        if hardware.reset_ends > Some(time::now()) {
            return Err(Error::Unavailable);
        }
        hardware.last_use = Some(time::now());
        if hardware.is_garbled { Err(Error::NotSupported) } else { Ok(hardware) }
    }
}

impl Gpu for Fake {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        "Fake".into()
    }

    fn cost(&self, reading: Reading) -> Cost {
        match reading {
            Reading::Utilization(Engine::Graphics) => Cost::RestartsTimer,
            Reading::Temperature(_) => Cost::Wakes,
            _ => Cost::Absent,
        }
    }

    fn is_asleep(&self) -> Result<bool> {
        let mut hardware = self.hardware.lock().unwrap();
        hardware.status_reads += 1;
        Ok(hardware.is_asleep())
    }

    fn is_lost(&self) -> bool {
        let mut hardware = self.hardware.lock().unwrap();
        hardware.presence_checks += 1;
        hardware.is_unplugged
    }

    fn wake(&self) -> Result<()> {
        let mut hardware = self.hardware.lock().unwrap();
        hardware.wakes += 1;
        hardware.last_use = Some(time::now());
        Ok(())
    }

    fn autosuspend_delay(&self) -> Option<Duration> {
        Some(DELAY)
    }

    fn work_count(&self) -> Option<u64> {
        let hardware = self.hardware.lock().unwrap();
        time::sleep(hardware.look_takes);
        if hardware.load > 0 || hardware.lacks_proof { None } else { Some(hardware.finished_jobs) }
    }

    fn utilization(&self, _: Engine) -> Result<Percent> {
        let hardware = self.sensor()?;
        Percent::new(if hardware.hides_load { 0 } else { hardware.load })
    }

    fn temperature(&self, _: Sensor) -> Result<Celsius> {
        Celsius::from_millidegrees(40_000 + self.sensor()?.load as i64 * 500)
    }
}

fn start() -> (SleepRules, Arc<Mutex<Hardware>>) {
    simulation::install(Rc::new(Stopwatch::default()));
    let gpu = Fake::default();
    let hardware = gpu.hardware.clone();
    (SleepRules::new(Box::new(gpu), Some(Dir::new("/no-such-root"))), hardware)
}

/// What a monitor shows after it has polled each second for a while.
fn monitor(rules: &SleepRules, seconds: u32) -> (u32, i32) {
    let mut shown = (0, 0);
    for _ in 0..seconds {
        time::sleep(Duration::from_secs(1));
        shown.0 = rules.utilization(Engine::Graphics).unwrap().get();
        shown.1 = rules.temperature(Sensor::Gpu).unwrap().degrees();
    }
    shown
}

#[test]
fn a_monitor_wakes_a_gpu_once_follows_its_work_and_lets_it_sleep_again() {
    let (rules, hardware) = start();
    assert_eq!(monitor(&rules, 60), (0, 40));
    assert_eq!(rules.gpu.is_asleep(), Ok(true));
    hardware.lock().unwrap().load = 80;
    assert_eq!(monitor(&rules, 1), (80, 80));
    hardware.lock().unwrap().load = 0;
    assert_eq!(monitor(&rules, 60), (0, 40));
    assert_eq!((rules.gpu.is_asleep(), hardware.lock().unwrap().wakes), (Ok(true), 1));
}

#[test]
fn the_one_wake_waits_for_a_sensor_that_is_not_ready() {
    let (rules, hardware) = start();
    hardware.lock().unwrap().reset_ends = Some(time::now() + Duration::from_secs(1));
    assert_eq!(rules.temperature(Sensor::Gpu).map(Celsius::degrees), Ok(40));
    time::sleep(DELAY * 2);
    assert_eq!(rules.temperature(Sensor::Gpu).map(Celsius::degrees), Ok(40));
    assert_eq!(hardware.lock().unwrap().wakes, 1);
}

#[test]
fn work_on_an_idle_gpu_shows_at_once() {
    let (rules, hardware) = start();
    monitor(&rules, 3);
    hardware.lock().unwrap().load = 80;
    assert_eq!(rules.utilization(Engine::Graphics), Percent::new(80));
}

#[test]
fn a_gpu_is_read_while_jobs_keep_ending_or_nothing_proves_it_idle() {
    for lacks_proof in [false, true] {
        let (rules, hardware) = start();
        hardware.lock().unwrap().lacks_proof = lacks_proof;
        for _ in 0..20 {
            hardware.lock().unwrap().finished_jobs += u64::from(!lacks_proof);
            monitor(&rules, 1);
            assert_eq!(hardware.lock().unwrap().last_use, Some(time::now()));
        }
    }
}

#[test]
fn a_warm_temperature_stands_for_thirty_seconds() {
    for may_wake in [true, false] {
        let (mut rules, hardware) = start();
        rules.wake_on.take_if(|_| !may_wake);
        hardware.lock().unwrap().load = 76;
        monitor(&rules, 1);
        hardware.lock().unwrap().load = 0;
        let after = |seconds| {
            time::sleep(Duration::from_secs(seconds));
            rules.temperature(Sensor::Gpu).map(Celsius::degrees)
        };
        let cooled = if may_wake { Ok(40) } else { Err(Error::NotSupported) };
        assert_eq!([after(29), after(2), after(600)], [Ok(78), cooled, cooled]);
        assert_eq!(hardware.lock().unwrap().wakes, u32::from(may_wake));
    }
}

#[test]
fn a_reset_is_waited_for_unless_there_is_a_recent_figure_or_it_has_no_end() {
    let (rules, hardware) = start();
    let reset_for = |seconds| {
        let start = time::now();
        hardware.lock().unwrap().reset_ends = Some(start + Duration::from_secs(seconds));
        let load = rules.utilization(Engine::Graphics).map(Percent::get);
        (load, time::since(start).as_secs())
    };
    hardware.lock().unwrap().load = 20;
    assert_eq!([reset_for(2), reset_for(2)], [(Ok(20), 2), (Ok(20), 0)]);
    time::sleep(Duration::from_secs(31));
    let refused = Err(Error::Unavailable);
    assert_eq!([reset_for(600), reset_for(600)], [(refused, 3), (refused, 0)]);
}

#[test]
fn a_read_that_restarts_the_timer_spares_the_rest_of_the_round_its_sleep_check() {
    let (rules, hardware) = start();
    hardware.lock().unwrap().load = 20;
    monitor(&rules, 10);
    assert_eq!(hardware.lock().unwrap().status_reads, 10);

    // The fake does not say that its temperature restarts the timer.
    time::sleep(Duration::from_millis(5));
    for _ in 0..3 {
        rules.temperature(Sensor::Gpu).unwrap();
    }
    assert_eq!(hardware.lock().unwrap().status_reads, 13);
}

#[test]
fn a_gpu_that_falls_asleep_within_a_round_gives_its_sleeping_values() {
    let (rules, hardware) = start();
    hardware.lock().unwrap().load = 20;
    monitor(&rules, 1);
    *hardware.lock().unwrap() = Hardware::default();
    assert_eq!(rules.utilization(Engine::Graphics), Ok(Percent::ZERO));
    assert_eq!(rules.temperature(Sensor::Gpu).unwrap().degrees(), 50);
}

#[test]
fn an_absent_reading_within_a_round_costs_nothing_until_the_gpu_is_lost() {
    let (rules, hardware) = start();
    hardware.lock().unwrap().load = 20;
    monitor(&rules, 1);
    assert_eq!(rules.power(Draw::Any), Err(Error::NotSupported));
    assert_eq!(hardware.lock().unwrap().presence_checks, 0);

    hardware.lock().unwrap().is_garbled = true;
    hardware.lock().unwrap().is_unplugged = true;
    assert_eq!(rules.temperature(Sensor::Gpu), Err(Error::Lost));
    assert_eq!(rules.power(Draw::Any), Err(Error::Lost));
}

#[test]
fn one_garbled_read_takes_nothing_from_a_sleeping_gpu() {
    let (rules, hardware) = start();
    hardware.lock().unwrap().load = 20;
    monitor(&rules, 1);
    hardware.lock().unwrap().is_garbled = true;
    assert_eq!(rules.temperature(Sensor::Gpu), Err(Error::NotSupported));
    hardware.lock().unwrap().load = 0;
    time::sleep(DELAY * 2);
    assert_eq!(monitor(&rules, 1), (0, 50));
}

#[test]
fn a_reading_that_the_back_end_lacks_is_no_zero_and_wakes_nothing() {
    let (rules, hardware) = start();
    assert_eq!(rules.power(Draw::Any), Err(Error::NotSupported));
    assert_eq!(rules.power_limit(Limit::Current), Err(Error::NotSupported));
    assert_eq!(hardware.lock().unwrap().wakes, 0);
}

#[test]
fn a_gpu_that_suspends_during_a_look_for_work_is_not_read() {
    let (rules, hardware) = start();
    monitor(&rules, 3);
    let last_use = hardware.lock().unwrap().last_use.unwrap();
    time::sleep(DELAY - time::since(last_use) - Duration::from_millis(1));
    hardware.lock().unwrap().look_takes = Duration::from_millis(2);
    assert_eq!(rules.temperature(Sensor::Gpu).unwrap().degrees(), 40);
    let hardware = hardware.lock().unwrap();
    assert_eq!((hardware.is_asleep(), hardware.reads_asleep), (true, 0));
}

#[test]
fn a_gpu_with_signs_of_unmeasured_work_is_not_left_alone() {
    let (rules, hardware) = start();
    let look_takes = Duration::from_millis(10);
    *hardware.lock().unwrap() =
        Hardware { load: 20, hides_load: true, look_takes, ..Hardware::default() };
    assert_eq!(rules.temperature(Sensor::Gpu).unwrap().degrees(), 50);
    hardware.lock().unwrap().load = 100;
    time::sleep(Duration::from_millis(400));
    assert_eq!(rules.temperature(Sensor::Gpu).unwrap().degrees(), 90);
}
