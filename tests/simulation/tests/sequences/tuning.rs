//! The owner's tuning outlasts any sequence of our setters, kills and resets.
//!
//! A twin of the machine gets only what the owner does. In the end the two must be alike.

use std::{fs, time::Duration};

use drivers::{Controls, Kernel, Machine, Model};
use omnivml::{
    Device, Error,
    gpu::{Clock, Frequency},
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{TestCaseError, TestError},
};

use crate::{
    Check, ensure,
    setters::{Change, End, limits_of, range},
    simulation::Simulation,
};

const LEVEL: &str = "power_dpm_force_performance_level";
const TABLE: &str = "pp_od_clk_voltage";
const CURVE: &str = "gpu_od/fan_ctrl/fan_curve";
const ZERO_RPM: &str = "gpu_od/fan_ctrl/fan_zero_rpm_enable";
const SLEEP: &str = "power/control";

/// What the owner sets with a tool of their own. Their figures are never ours: a value that is set
/// again cannot be told from one that was left.
#[derive(Clone, Copy, Debug)]
enum Tune {
    Level(&'static str),
    /// In percent of the way from the lowest graphics clock to the highest.
    Ceiling(u32),
    Undervolt,
    MemoryCeiling,
    /// Only before our first setter: the driver does not show it.
    MemoryLevel,
    Fan(u32),
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Owner(Tune),
    Set(Change),
    /// The driver refuses the write after so many others.
    Refused(Change, u32),
    Killed(Change, u32),
    NewProcess,
    /// Time enough for the card to fall asleep.
    Rest,
    ResetCard,
    Replug,
    ResetAll([usize; 3]),
}

impl Tune {
    /// Each file, and what is written to it.
    fn writes(self, model: Model) -> Vec<(&'static str, String)> {
        let board = model.board();
        let mut writes = Vec::new();
        let mut write = |file, text: &str| writes.push((file, text.to_owned()));
        match self {
            Self::Level(level) => write(LEVEL, level),
            Self::Ceiling(_) if matches!(model, Model::Rx6600 | Model::Mi100) => {}
            Self::Ceiling(percent) => {
                let (low, high) = (board.graphics[0], board.graphics[1]);
                if !model.has_overdrive() {
                    write(LEVEL, "manual");
                    write(TABLE, &format!("s 0 {}", low + 5));
                }
                write(
                    TABLE,
                    &format!("s 1 {}", (low + (high - low) * percent / 100) / 10 * 10 + 5),
                );
                write(TABLE, "c");
            }
            Self::Undervolt if model.has_overdrive() => {
                write(TABLE, "vo -80");
                write(TABLE, "c");
            }
            Self::MemoryCeiling if model.has_overdrive() => {
                write(TABLE, "m 1 1050");
                write(TABLE, "c");
            }
            Self::MemoryLevel if board.has_fan => {
                write(LEVEL, "manual");
                write("pp_dpm_mclk", "1 2");
            }
            Self::MemoryCeiling if model == Model::Mi300X => {
                write(LEVEL, "manual");
                // Linux 6.12 would commit the ends that were last written, whoever wrote them.
                write(TABLE, "s 0 505");
                write(TABLE, "s 1 2005");
                write(TABLE, "m 1 1205");
                write(TABLE, "c");
            }
            Self::Fan(speed) if model == Model::Rx7900Xtx => {
                for index in 0..5 {
                    write(CURVE, &format!("{index} {} {}", 31 + 10 * index, speed + 4 * index));
                }
                write(CURVE, "c");
            }
            Self::Fan(speed) if board.has_fan => {
                write("pwm1_enable", "1");
                write("pwm1", &(speed * 255 / 100).to_string());
            }
            _ => {}
        }
        writes
    }
}

fn path(machine: &Machine, file: &str) -> std::path::PathBuf {
    let folder = machine.device_folder(0);
    if !file.starts_with("pwm") {
        return folder.join(file);
    }
    let hwmon = fs::read_dir(folder.join("hwmon")).unwrap().next().unwrap();
    hwmon.unwrap().path().join(file)
}

fn write(machine: &mut Machine, file: &str, text: &str) -> bool {
    matches!(machine.write(&path(machine, file), text.as_bytes()), Some(Ok(())))
}

fn read(machine: &mut Machine, file: &str) -> Option<String> {
    String::from_utf8(machine.read(&path(machine, file))?.ok()?).ok()
}

struct Run {
    simulation: Simulation,
    twin: Machine,
    model: Model,
    /// The owner's last fan setting, which their tool sets again after a sleep.
    fan: Option<Tune>,
    /// Whether a setter of ours has run since all was reset.
    is_changed: bool,
    /// Whether a kill or a reset of the card has left it other than its files or the note show.
    is_unsettled: bool,
}

impl Run {
    fn device(&mut self) -> Device {
        if self.simulation.device(0).is_none() {
            self.simulation.init().unwrap();
        }
        self.simulation.device(0).unwrap()
    }

    fn controls(&self) -> Controls {
        self.simulation.machine().gpus[0].controls
    }

    fn play(&mut self, step: Step) -> Check {
        match step {
            Step::Owner(tune) => self.tune(tune),
            Step::Set(change) => self.set(change, None)?,
            Step::Refused(change, after) => self.set(change, Some(after))?,
            Step::Killed(change, moment) => {
                let (device, board) = (self.device(), self.model.board());
                self.is_changed = true;
                let outcome = self.simulation.kill_at(moment, || change.make(&device, board));
                self.is_unsettled |= outcome.is_none();
            }
            Step::NewProcess => self.simulation.restart(),
            Step::Rest => self.rest()?,
            Step::ResetCard => {
                for machine in [&mut *self.simulation.machine(), &mut self.twin] {
                    machine.start_reset(0);
                    machine.finish_reset(0);
                }
                self.fan = None;
                self.is_unsettled |= self.is_changed;
                // The limits that showed manual mode to be the owner's have gone.
                if self.is_changed && read(&mut self.twin, LEVEL).as_deref() == Some("manual\n") {
                    self.tune(Tune::Level("auto"));
                }
            }
            Step::Replug => {
                for machine in [&mut *self.simulation.machine(), &mut self.twin] {
                    machine.unplug(0);
                    machine.plug(0);
                }
                self.simulation.restart();
                (self.fan, self.is_changed, self.is_unsettled) = (None, false, false);
            }
            Step::ResetAll(order) => self.reset_all(order)?,
        }
        Ok(())
    }

    fn tune(&mut self, tune: Tune) {
        // While we hold the card in manual mode, nothing shows that the owner wants that too.
        let is_unseen = matches!(tune, Tune::MemoryLevel | Tune::Level("manual"));
        // Nor can the owner's fan be told from a write of ours that was cut short.
        let is_blurred = matches!(tune, Tune::Fan(_)) && self.is_unsettled;
        if (is_unseen && self.is_changed) || is_blurred {
            return;
        }
        for (file, text) in tune.writes(self.model) {
            if !write(&mut self.simulation.machine(), file, &text) {
                return;
            }
            write(&mut self.twin, file, &text);
        }
        if let Tune::Fan(_) = tune {
            self.fan = Some(tune);
        }
    }

    fn rest(&mut self) -> Check {
        let before = self.controls();
        self.simulation.machine().advance(Duration::from_secs(10));
        if !self.simulation.machine().gpus[0].is_asleep() {
            return Ok(());
        }
        self.twin.advance(Duration::from_secs(10));
        if let Some(fan) = self.fan {
            for (file, text) in fan.writes(self.model) {
                write(&mut self.simulation.machine(), file, &text);
                write(&mut self.twin, file, &text);
            }
        }
        let after = self.controls();
        ensure!(
            self.is_unsettled || after == before,
            "tuning: a sleep made {after:?} of {before:?}"
        );
        Ok(())
    }

    fn set(&mut self, change: Change, refusal: Option<u32>) -> Check {
        let (device, board, mut before) = (self.device(), self.model.board(), self.controls());
        let writes = self.simulation.machine().gpus[0].writes.len();
        self.simulation.machine().gpus[0].writes_until_refusal = refusal;
        let result = change.make(&device, board);
        let refusal_left = self.simulation.machine().gpus[0].writes_until_refusal.take();
        let was_refused = refusal.is_some() && refusal_left.is_none();
        let mut after = self.controls();

        let is_reset = matches!(change, Change::Unlock(_) | Change::AutomaticFan);
        if is_reset && !self.is_changed {
            let written = &self.simulation.machine().gpus[0].writes[writes..];
            ensure!(written.is_empty(), "tuning: {change:?} with no note wrote {written:?}");
        }
        self.is_changed |= !is_reset;
        if let Err(error) = result {
            ensure!(
                self.is_unsettled || after == before,
                "tuning: {change:?} gave {error:?}, but made {after:?} of {before:?}"
            );
            ensure!(
                !(was_refused && error == Error::NotSupported && change.is_possible(board)),
                "tuning: a failed {change:?} is called not supported"
            );
            let is_stock = self.twin.gpus[0].controls == Controls::at_boot(board);
            let must_work =
                (is_reset || is_stock || change == Change::PowerLimit(100)) && !was_refused;
            ensure!(!must_work || !change.is_possible(board), "tuning: {change:?} gave {error:?}");
            return Ok(());
        }

        if let Change::Lock(clock, a, b) = change {
            let (asked, held) = (range(board, clock, [a, b]), *limits_of(&mut after, clock));
            let owners = *limits_of(&mut self.twin.gpus[0].controls, clock);
            ensure!(held.max <= owners.max, "tuning: {change:?} holds {held:?}, past {owners:?}");
            // Overdrive moves the highest memory level, and the table goes on showing the old one.
            let is_moved = clock == Clock::Memory && held.max == 1050;
            ensure!(
                is_moved || (asked.min <= held.min + 1 && held.max <= asked.max + 1),
                "tuning: a lock of {clock:?} to {asked:?} holds {held:?}"
            );
        }
        // Nothing else has changed.
        match change {
            Change::Lock(clock, ..) | Change::Unlock(clock) => {
                *limits_of(&mut before, clock) = *limits_of(&mut after, clock);
                before.is_forced = after.is_forced;
            }
            Change::FanSpeed(_) | Change::AutomaticFan => {
                (before.fan, before.fan_curve) = (after.fan, after.fan_curve);
                before.fan_may_stop = after.fan_may_stop;
            }
            Change::PowerLimit(_) => before.power_limit = after.power_limit,
        }
        ensure!(
            self.is_unsettled || after == before,
            "tuning: {change:?} also made {after:?} of {before:?}"
        );
        if let (Change::FanSpeed(speed), Model::Rx7900Xtx) = (change, self.model) {
            let is_flat = after.fan_curve.is_some_and(|curve| curve.iter().all(|it| it.1 == speed));
            ensure!(is_flat, "tuning: {change:?} set {:?}", after.fan_curve);
        }
        if !matches!(change, Change::Lock(..)) {
            return Ok(());
        }
        let top = device.max_clock(Clock::Graphics).map(Frequency::megahertz);
        ensure!(
            top.is_ok_and(|top| top >= board.graphics[board.graphics.len() - 1]),
            "tuning: after {change:?} the highest clock is given as {top:?}"
        );
        Ok(())
    }

    fn reset_all(&mut self, order: [usize; 3]) -> Check {
        for index in order {
            self.set(Change::RESETS[index], None)?;
        }
        self.set(Change::PowerLimit(100), None)?;
        let (left, owners) = (self.controls(), self.twin.gpus[0].controls);
        ensure!(left == owners, "tuning: the resets leave {left:?}, not {owners:?}");

        // The files too, since they show what the owner's next commit would take.
        let mut machine = self.simulation.machine();
        let sleep = read(&mut machine, SLEEP);
        ensure!(sleep == read(&mut self.twin, SLEEP), "tuning: {SLEEP} is left at {sleep:?}");
        let shown = |machine: &mut Machine| {
            write(machine, SLEEP, "on");
            let files = [LEVEL, TABLE, CURVE, ZERO_RPM].map(|file| read(machine, file));
            write(machine, SLEEP, "auto");
            files
        };
        let (left, owners) = (shown(&mut machine), shown(&mut self.twin));
        ensure!(left == owners, "tuning: the resets leave {left:?}, not {owners:?}");
        (self.is_changed, self.is_unsettled) = (false, false);
        Ok(())
    }
}

fn run(kernel: Kernel, model: Model, steps: &[Step]) -> Check {
    let folder = tempfile::tempdir().unwrap();
    let mut run = Run {
        twin: Machine::new(folder.path(), kernel, &[model]),
        simulation: Simulation::new(kernel, &[model]),
        model,
        fan: None,
        is_changed: false,
        is_unsettled: false,
    };
    for &step in steps.iter().chain(&[Step::ResetAll([0, 1, 2])]) {
        run.play(step).map_err(|broken| format!("{broken}\nat {step:?}"))?;
    }
    Ok(())
}

fn tune() -> impl Strategy<Value = Tune> {
    let levels = ["auto", "manual", "low", "high", "profile_peak"];
    prop_oneof![
        3 => select(levels.to_vec()).prop_map(Tune::Level),
        3 => (30..100u32).prop_map(Tune::Ceiling),
        1 => Just(Tune::Undervolt),
        1 => Just(Tune::MemoryCeiling),
        1 => Just(Tune::MemoryLevel),
        2 => (2..8u32).prop_map(|tens| Tune::Fan(tens * 10 + 5)),
    ]
}

fn change() -> impl Strategy<Value = Change> {
    let clock = || select(&[Clock::Graphics, Clock::Memory][..]);
    let end = || {
        prop_oneof![
            (0..8usize).prop_map(End::Level),
            (0..320u32).prop_map(|tens| End::At(tens * 10))
        ]
    };
    prop_oneof![
        1 => (90..120u32).prop_map(Change::PowerLimit),
        2 => (0..=10u32).prop_map(|tens| Change::FanSpeed(tens * 10)),
        1 => Just(Change::AutomaticFan),
        6 => (clock(), end(), end()).prop_map(|(clock, a, b)| Change::Lock(clock, a, b)),
        3 => clock().prop_map(Change::Unlock),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        5 => tune().prop_map(Step::Owner),
        12 => change().prop_map(Step::Set),
        3 => (change(), 0..7u32).prop_map(|(change, after)| Step::Refused(change, after)),
        4 => (change(), 0..16u32).prop_map(|(change, moment)| Step::Killed(change, moment)),
        1 => Just(Step::NewProcess),
        2 => Just(Step::Rest),
        1 => select(&[Step::ResetCard, Step::Replug][..]),
        3 => Just([0, 1, 2]).prop_shuffle().prop_map(Step::ResetAll),
    ]
}

fn check(model: Model) {
    let sequence = (select(&[Kernel::V6_12, Kernel::V7_2][..]), vec(step(), 0..40));
    let result = crate::runner(model as u64 + 50)
        .run(&sequence, |(kernel, steps)| run(kernel, model, &steps).map_err(TestCaseError::fail));
    match result {
        Ok(()) => {}
        Err(TestError::Fail(reason, sequence)) => panic!("\nbroken {reason}\n{sequence:?}\n"),
        Err(error) => panic!("{error}"),
    }
}

macro_rules! models {
    ($($name:ident: $model:ident,)*) => {$(
        #[test]
        fn $name() {
            check(Model::$model);
        }
    )*};
}

models! {
    rx6600: Rx6600,
    rx6900xt: Rx6900Xt,
    rx7900xtx: Rx7900Xtx,
    phoenix: Phoenix,
    mi100: Mi100,
    mi210: Mi210,
    mi300x: Mi300X,
}
