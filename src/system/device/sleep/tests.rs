//! The sleep rules over a fake GPU and a clock that the tests drive.
#![allow(clippy::disallowed_types, reason = "nothing here forks")]

use std::{
    hash::Hash,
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
    allocations: u32,
    is_garbled: bool,
    is_unplugged: bool,
    presence_checks: u32,
    /// Sensor reads that met it asleep. On many kernels each would have woken it.
    reads_asleep: u32,
    /// How long the signs of work take to read.
    look_takes: Duration,
    /// Whether the load reads 0, as an Arc's does when it is that of a client not yet found.
    hides_load: bool,
    /// Whether the last read of the load found signs of such work.
    is_unexplained: bool,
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
        if self.hardware.lock().unwrap().is_unexplained { None } else { Some(DELAY) }
    }

    fn hash_activity(&self, hasher: &mut DefaultHasher) {
        let hardware = self.hardware.lock().unwrap();
        time::sleep(hardware.look_takes);
        (hardware.allocations, hardware.is_asleep()).hash(hasher);
    }

    fn utilization(&self, _: Engine) -> Result<Percent> {
        let mut hardware = self.sensor()?;
        hardware.is_unexplained = hardware.hides_load && hardware.load > 0;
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
fn work_on_an_idle_gpu_shows_at_once_if_it_leaves_a_sign_and_else_when_the_timer_is_over() {
    for (allocations, seconds) in [(1, 1), (0, 8)] {
        let (rules, hardware) = start();
        monitor(&rules, 2);
        hardware.lock().unwrap().load = 80;
        hardware.lock().unwrap().allocations = allocations;
        assert_eq!(monitor(&rules, seconds), (80, 80));
    }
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
