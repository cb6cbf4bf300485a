use std::time::Duration;

use super::{Verdict::*, *};
use crate::cli::{
    cuda::CudaDevice,
    selftest::{
        client::Description,
        run::{Facts, Figures, Phase::*, Process, Sample, Sleeper},
    },
};

const PID: u32 = 4242;

/// A desktop card at 5 samples a second, whose runtime takes 300 MiB for itself.
fn healthy() -> Run {
    let gpu = Facts { max_clock: Some(2600.0), power_limit: Some(250.0), ..Facts::default() };
    let mut run = Run { gpu, held: Some(1024.0), pids: vec![PID], ..Run::default() };
    let mut joules = 0.0;
    for (phase, count, held) in [
        (Before, 10, 0.0),
        (Ready, 6, 300.0),
        (Hold, 6, 1324.0),
        (Load, 15, 1324.0),
        (After, 105, 0.0),
    ] {
        let [load, clock, power] =
            if phase == Load { [99.0, 2400.0, 180.0] } else { [2.0, 500.0, 20.0] }.map(Some);
        let own = Process { pid: PID, memory: Some(held), computes: true };
        for _ in 0..count {
            joules += power.unwrap() * 0.2;
            run.samples.push(Sample {
                seconds: run.samples.len() as f64 * 0.2,
                phase,
                asleep: false,
                figures: Figures { load, clock, power, memory: Some(700.0 + held) },
                energy: Some(joules),
                processes: Some(if held > 0.0 { vec![own] } else { Vec::new() }),
                elsewhere: [(1, 16.0)].into(),
            });
        }
    }
    run
}

impl Run {
    fn with(mut self, change: impl FnMut(&mut Sample)) -> Self {
        self.samples.iter_mut().for_each(change);
        self
    }

    fn on(mut self, change: impl Fn(&mut Facts)) -> Self {
        change(&mut self.gpu);
        self
    }

    fn integrated(self) -> Self {
        self.on(|gpu| gpu.is_integrated = true)
    }

    fn of_a_job(self) -> Self {
        Self { held: None, ..self }
    }

    /// Asleep before the load, and from `again` seconds into the run.
    fn sleeping(self, again: f64, has_proof_of_idleness: bool) -> Self {
        let sleeper = Sleeper { delay: Duration::from_secs(5), has_proof_of_idleness };
        self.on(|gpu| gpu.sleeper = Some(sleeper)).with(|it| {
            if it.phase == Before || it.seconds > again {
                it.asleep = true;
                [it.figures.load, it.figures.clock, it.figures.power] = [Some(0.0); 3];
            }
        })
    }

    fn verdict(&self, name: &str) -> Verdict {
        checks(self).iter().find(|check| check.name == name).unwrap().verdict
    }

    fn objections(&self) -> Vec<(&'static str, Verdict)> {
        let all = checks(self).into_iter().map(|check| (check.name, check.verdict));
        all.filter(|(_, verdict)| *verdict > Pass).collect()
    }
}

fn scale(value: &mut Option<f64>, factor: f64) {
    *value = value.map(|value| value * factor);
}

#[test]
fn a_healthy_card_passes_all_that_there_is_to_check() {
    for check in checks(&healthy()) {
        assert_eq!(
            check.verdict,
            if check.name == "sleep" { Skipped } else { Pass },
            "{}",
            check.name
        );
    }
    assert!(has_risen(&healthy()) && has_settled(&healthy()));
    assert_eq!(healthy().sleeping(14.0, true).objections(), []);
}

#[test]
fn power_that_is_averaged_over_seconds_passes() {
    let mut average = 20.0;
    let run = healthy().with(|it| {
        average += (it.figures.power.unwrap() - average) * 0.1;
        it.figures.power = Some(average);
    });
    assert_eq!(run.objections(), []);
}

#[test]
fn a_card_that_looks_busy_while_a_runtime_has_it_open_passes() {
    let run = healthy().with(|it| {
        if [Ready, Hold].contains(&it.phase) {
            (it.figures.load, it.figures.clock) = (Some(100.0), Some(2400.0));
        }
    });
    assert_eq!(run.objections(), []);
    assert_eq!(run.sleeping(14.0, true).objections(), []);
}

#[test]
fn a_stuck_sensor_fails_even_between_the_zeros_of_sleep() {
    let stuck = healthy().with(|it| {
        it.figures =
            Figures { load: Some(3.0), clock: Some(500.0), power: Some(20.0), memory: Some(700.0) };
        it.energy = Some(5.0);
    });
    let all = ["memory", "load", "clock", "power", "energy"].map(|name| (name, Fail));
    assert!(!has_risen(&stuck));
    assert_eq!(stuck.objections(), all);
    assert_eq!(stuck.clone().integrated().objections(), all);
    assert_eq!(stuck.sleeping(14.0, true).objections(), all);
}

#[test]
fn one_blip_is_no_rise() {
    let run = healthy().with(|it| {
        it.figures.load = Some(if (5.0..5.3).contains(&it.seconds) { 99.0 } else { 0.0 })
    });
    assert_eq!(run.objections(), [("load", Fail)]);
}

#[test]
fn a_wrong_unit_fails() {
    for (run, factor) in
        [healthy(), healthy().integrated()].iter().flat_map(|run| [(run, 0.0005), (run, 1000.0)])
    {
        assert_eq!(
            run.clone().with(|it| scale(&mut it.figures.clock, factor)).verdict("clock"),
            Fail
        );
        assert_eq!(
            run.clone().with(|it| scale(&mut it.figures.power, factor)).verdict("power"),
            Fail
        );
    }
    for factor in [0.1, 10.0] {
        assert_eq!(healthy().with(|it| scale(&mut it.figures.load, factor)).verdict("load"), Fail);
        assert_eq!(
            healthy().with(|it| scale(&mut it.figures.clock, factor)).verdict("clock"),
            Fail
        );
    }
    for factor in [0.5, 2.0] {
        assert_eq!(healthy().with(|it| scale(&mut it.energy, factor)).verdict("energy"), Fail);
    }
    for factor in [1.0 / 1024.0, 1.048_576, 2.0] {
        assert_eq!(
            healthy().with(|it| scale(&mut it.figures.memory, factor)).verdict("memory"),
            Fail
        );
        let run = healthy().with(|it| {
            it.processes.iter_mut().flatten().for_each(|it| scale(&mut it.memory, factor))
        });
        assert_eq!(run.verdict("process"), Fail);
    }
}

#[test]
fn a_reading_that_is_missing_only_under_load_fails() {
    let run = healthy().with(|it| it.figures.power = it.figures.power.filter(|_| it.phase != Load));
    assert_eq!(run.verdict("power"), Fail);
    assert_eq!(healthy().with(|it| it.figures.power = None).verdict("power"), Unsupported);
}

#[test]
fn a_gpu_without_readings_does_not_pass() {
    let run = healthy().with(|it| (it.figures, it.energy, it.processes) = Default::default());
    assert_eq!(run.objections(), [("library", Inconclusive)]);
}

#[test]
fn an_error_from_the_library_fails_unless_it_wants_rights() {
    let with =
        |code| Run { errors: [("nvmlDeviceGetPowerUsage".into(), code)].into(), ..healthy() };
    assert_eq!(with(crate::nvml::NVML_ERROR_UNKNOWN).objections(), [("library", Fail)]);
    assert_eq!(with(NVML_ERROR_NO_PERMISSION).objections(), []);
}

#[test]
fn a_busy_gpu_is_reported_as_that() {
    let run = healthy().with(|it| {
        (it.figures.load, it.figures.clock, it.figures.power) =
            (Some(100.0), Some(2400.0), Some(240.0));
        it.energy = Some(it.seconds * 240.0);
    });
    assert_eq!(run.objections(), ["load", "clock", "power"].map(|name| (name, Inconclusive)));
}

#[test]
fn a_small_rise_fails_only_on_a_card_with_a_sensor_of_its_own() {
    let run =
        healthy().with(|it| it.figures.power = Some(if it.phase == Load { 21.0 } else { 20.0 }));
    assert_eq!(run.verdict("power"), Fail);
    assert_eq!(run.clone().integrated().verdict("power"), Inconclusive);
    assert_eq!(run.on(|gpu| gpu.siblings = 7).verdict("power"), Inconclusive);
}

#[test]
fn nvidias_load_need_not_count_copies() {
    let run =
        healthy().on(|gpu| gpu.is_passed_through = true).with(|it| it.figures.load = Some(0.0));
    assert_eq!(run.objections(), [("load", Inconclusive)]);
}

#[test]
fn a_light_job_may_leave_the_cores_powered_down_at_most_looks() {
    let clock = |it: &Sample| if (5.0..5.3).contains(&it.seconds) { 1200.0 } else { 0.0 };
    let run = healthy().of_a_job().with(|it| it.figures.clock = Some(clock(it)));
    assert_eq!(run.objections(), [("clock", Inconclusive)]);
}

#[test]
fn a_clock_that_may_be_locked_is_no_failure() {
    let lowest = healthy().with(|it| it.figures.clock = Some(300.0));
    assert_eq!(lowest.objections(), [("clock", Fail)]);
    assert_eq!(lowest.on(|gpu| gpu.has_held_clocks = true).objections(), [("clock", Inconclusive)]);
    assert_eq!(
        healthy().with(|it| it.figures.clock = Some(1300.0)).objections(),
        [("clock", Inconclusive)]
    );
}

#[test]
fn a_level_that_stays_up_fails_unless_something_explains_it() {
    let run = healthy().with(|it| {
        it.figures.clock = if it.phase == After { Some(2400.0) } else { it.figures.clock }
    });
    assert!(!has_settled(&run));
    assert_eq!(run.verdict("clock"), Fail);
    assert_eq!(run.clone().on(|gpu| gpu.is_passed_through = true).verdict("clock"), Inconclusive);
    let newcomer = Process { pid: 7, memory: None, computes: true };
    let run = run.with(|it| {
        it.processes.as_mut().unwrap().extend(Some(newcomer).filter(|_| it.phase == After))
    });
    assert_eq!(run.verdict("clock"), Inconclusive);
}

#[test]
fn memory_that_a_desktop_takes_meanwhile_is_no_failure() {
    let grows = |it: &mut Sample| {
        let browser = if [Hold, Load].contains(&it.phase) { 500.0 } else { 400.0 };
        it.figures.memory = it.figures.memory.map(|used| used + browser);
        it.processes.as_mut().unwrap().push(Process {
            pid: 7,
            memory: Some(browser),
            computes: false,
        });
    };
    assert_eq!(healthy().with(grows).objections(), [("memory", Inconclusive)]);
}

#[test]
fn memory_that_shows_on_another_gpu_or_stays_fails() {
    let run = healthy().with(|it| it.elsewhere = [(1, it.figures.memory.unwrap())].into());
    assert_eq!(run.objections(), [("other-gpus", Fail)]);
    let run = healthy().with(|it| {
        it.figures.memory = if it.phase == After { Some(2024.0) } else { it.figures.memory }
    });
    assert_eq!(run.objections(), [("memory", Fail)]);
}

#[test]
fn the_process_must_be_listed_by_its_pid_and_then_go() {
    let unlisted = Run { pids: vec![1], ..healthy() };
    assert_eq!(unlisted.objections(), [("process", Fail)]);
    let contained = unlisted.on(|gpu| gpu.is_in_pid_namespace = true);
    assert_eq!(contained.verdict("process"), Fail);
    assert_eq!(contained.on(|gpu| gpu.is_passed_through = true).objections(), []);

    let without_memory = vec![Process { pid: PID, memory: None, computes: true }];
    let stays = healthy().with(|it| it.processes = Some(without_memory.clone()));
    assert_eq!(stays.objections(), [("process", Fail)]);
    assert_eq!(
        stays.with(|it| it.processes.as_mut().unwrap().retain(|_| it.phase == Load)).objections(),
        []
    );
}

#[test]
fn energy_must_not_fall() {
    let run =
        healthy().with(|it| scale(&mut it.energy, if it.seconds > 20.0 { 0.99 } else { 1.0 }));
    assert_eq!(run.objections(), [("energy", Fail)]);
}

#[test]
fn keeping_a_card_awake_fails_only_where_the_library_promises_otherwise() {
    let verdict = |has_proof, slept_unwatched| {
        Run { slept_unwatched, ..healthy().sleeping(f64::INFINITY, has_proof) }.verdict("sleep")
    };
    assert_eq!(verdict(true, true), Fail);
    assert_eq!(verdict(false, true), Pass);
    assert_eq!(verdict(true, false), Inconclusive);
    assert!(!has_settled(&healthy().sleeping(f64::INFINITY, true)));
    assert!(has_settled(&healthy().sleeping(f64::INFINITY, false)));
}

#[test]
fn of_a_job_only_what_can_be_known_is_checked() {
    let job = healthy().of_a_job();
    assert_eq!((job.verdict("memory"), job.objections()), (Skipped, vec![]));
    assert_eq!(job.clone().with(|it| it.figures.power = Some(20.0)).verdict("power"), Fail);
    // Video work raises the power and not the load.
    assert_eq!(
        job.clone().with(|it| it.figures.load = Some(0.0)).objections(),
        [("load", Inconclusive)]
    );
    // It has only opened this GPU, which draws the terminal.
    let elsewhere = job.with(|it| {
        it.figures.load = Some(5.0);
        it.processes.iter_mut().flatten().for_each(|process| process.memory = Some(2.0));
    });
    assert!(!is_used(&elsewhere));
}

#[test]
fn a_gpu_is_paired_by_its_index() {
    let (first, second, strange) = ("0000:03:00.0", "0000:07:00.0", "0000:99:00.0");
    let uuid = |digit: &str| Some(format!("GPU-{}", digit.repeat(32)));
    let device = |bus_id: Option<&str>, digit| CudaDevice {
        name: None,
        uuid: uuid(digit),
        bus_id: bus_id.map(String::from),
        total: None,
        compute_cap: None,
    };
    let known = [first, second].map(|address| address.parse().unwrap());
    let paired = |devices: &[CudaDevice]| {
        let ours =
            Description { bus_id: Some(second.into()), uuid: uuid("2"), ..Description::default() };
        let (ordinal, check) =
            pair(&Listing { ordinal: 1, count: 2, known: &known }, &ours, devices)?;
        Some((ordinal, check.verdict))
    };
    let at = |address| device(Some(address), "0");
    assert_eq!(paired(&[at(first), at(second)]), Some((1, Pass)));
    assert_eq!(paired(&[at(second), at(first)]), Some((1, Fail)));
    assert_eq!(paired(&[device(None, "1"), device(None, "2")]), Some((1, Pass)));
    assert_eq!(paired(&[device(None, "2"), device(None, "1")]), Some((1, Fail)));
    assert_eq!(paired(&[device(None, "0"), device(None, "0")]), Some((1, Skipped)));
    assert_eq!(paired(&[at(first), at(strange)]), Some((1, Inconclusive)));
    assert_eq!(paired(&[at(second)]), Some((0, Inconclusive)));
    assert_eq!(paired(&[at(first), at(second), at(strange)]), Some((1, Inconclusive)));
    assert_eq!(paired(&[at(first)]), None);
}
