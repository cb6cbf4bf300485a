//! What can happen in a sequence, and how one is drawn.

use std::fmt;

use drivers::{Api, Kernel, Model};
use omnivml::gpu::Clock;
use proptest::{collection::vec, option, prelude::*, sample::select};

use crate::{
    readings::Query,
    setters::{Change, End},
};

#[derive(Clone, Debug)]
pub struct Sequence {
    pub kernel: Kernel,
    pub models: Vec<Model>,
    pub has_setters: bool,
    pub steps: Vec<Step>,
}

/// Times are in milliseconds, and loads in percent. `gpu` is taken modulo the number of GPUs.
#[derive(Clone, Debug)]
pub enum Step {
    Wait(u64),
    /// The process is stopped, with its sampler.
    Stop(u64),
    /// A whole job, and a pause after it, with no call between.
    Job {
        gpu: usize,
        api: Api,
        load: u32,
        length: u64,
        pause: u64,
    },
    StartJob {
        gpu: usize,
        api: Api,
        load: u32,
    },
    SetLoad {
        gpu: usize,
        load: u32,
    },
    EndJob {
        gpu: usize,
    },
    Display {
        gpu: usize,
        is_connected: bool,
    },
    /// Another program wakes the GPU, and every query is asked meanwhile.
    Waking {
        gpu: usize,
    },
    Battery(bool),
    Ask {
        gpu: usize,
        query: Query,
    },
    /// Rounds of every query on every GPU. Some clients init and shut down for each round.
    Monitor {
        rounds: u32,
        period: u64,
        inits: bool,
    },
    /// The driver refuses the write after `refusal` others.
    Set {
        gpu: usize,
        change: Change,
        refusal: Option<u32>,
    },
    /// Every reset, in this order.
    ResetAll {
        gpu: usize,
        order: Vec<Change>,
    },
    Init,
    Shutdown,
    NewProcess {
        may_wake: bool,
    },
    Fault {
        gpu: usize,
        fault: Fault,
        during: Vec<Step>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Each request to the firmware takes this long.
    Slow(u64),
    /// Each fails with this errno.
    Firmware(i32),
    KfdNode,
    /// The opens that fail for want of a descriptor, as in `Machine::failing_opens`.
    NoDescriptors(u16),
    Reset,
    /// The GPU is unplugged, or its driver unloaded. Then it comes back, or another of its model.
    Gone {
        is_replaced: bool,
    },
}

impl fmt::Display for Sequence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "on {:?} with {:?}, after an init:", self.kernel, self.models)?;
        self.steps.iter().try_for_each(|step| writeln!(out, "  {step:?}"))
    }
}

/// Mostly near the drivers' timers, and at times long enough for a counter to wrap.
fn length() -> impl Strategy<Value = u64> {
    prop_oneof![8 => 1..1500u64, 12 => 1500..20_000u64, 3 => 20_000..300_000u64]
}

fn change() -> impl Strategy<Value = Change> {
    let clock = || prop_oneof![2 => Just(Clock::Graphics), 1 => Just(Clock::Memory)];
    let end = || prop_oneof![(0..8usize).prop_map(End::Level), (1..3200u32).prop_map(End::At)];
    prop_oneof![
        2 => (50..125u32).prop_map(Change::PowerLimit),
        2 => (0..=100u32).prop_map(Change::FanSpeed),
        1 => Just(Change::AutomaticFan),
        6 => (clock(), end(), end()).prop_map(|(clock, a, b)| Change::Lock(clock, a, b)),
        2 => (clock(), end()).prop_map(|(clock, end)| Change::Lock(clock, end, end)),
        2 => clock().prop_map(Change::Unlock),
    ]
}

fn ordinary_step(has_setters: bool) -> BoxedStrategy<Step> {
    use Step::*;
    let gpu = || prop_oneof![3 => Just(0usize), 1 => Just(1)];
    let api = || select(&[Api::Compute, Api::Graphics][..]);
    let load = || prop_oneof![2 => Just(100), 1 => Just(0), 3 => 5..100u32];
    let job_length = prop_oneof![15 => length(), 1 => Just(1_500_000)];
    let query = prop_oneof![1 => Just(Query::Energy), 2 => select(Query::ALL)];
    let watching = prop_oneof![
        6 => length().prop_map(Wait),
        2 => length().prop_map(Stop),
        4 => (gpu(), api(), load(), job_length, length())
            .prop_map(|(gpu, api, load, length, pause)| Job { gpu, api, load, length, pause }),
        4 => (gpu(), api(), load()).prop_map(|(gpu, api, load)| StartJob { gpu, api, load }),
        3 => (gpu(), load()).prop_map(|(gpu, load)| SetLoad { gpu, load }),
        2 => gpu().prop_map(|gpu| EndJob { gpu }),
        1 => (gpu(), any::<bool>()).prop_map(|(gpu, is_connected)| Display { gpu, is_connected }),
        2 => gpu().prop_map(|gpu| Waking { gpu }),
        1 => any::<bool>().prop_map(Battery),
        8 => (gpu(), query).prop_map(|(gpu, query)| Ask { gpu, query }),
        3 => (1..25u32, select(&[1000, 200, 4000][..]), prop::bool::weighted(0.2))
            .prop_map(|(rounds, period, inits)| Monitor { rounds, period, inits }),
        4 => Just(Init),
        1 => Just(Shutdown),
        2 => prop::bool::weighted(0.7).prop_map(|may_wake| NewProcess { may_wake }),
    ];
    if !has_setters {
        return watching.boxed();
    }
    let setting = prop_oneof![
        12 => (gpu(), change(), option::weighted(0.2, 0..4u32))
            .prop_map(|(gpu, change, refusal)| Set { gpu, change, refusal }),
        1 => (gpu(), Just(Change::RESETS.to_vec()).prop_shuffle())
            .prop_map(|(gpu, order)| ResetAll { gpu, order }),
    ];
    prop_oneof![watching, setting].boxed()
}

fn step(has_setters: bool) -> impl Strategy<Value = Step> {
    let fault = prop_oneof![
        (1..300u64).prop_map(Fault::Slow),
        select(&[libc::EIO, libc::ETIME][..]).prop_map(Fault::Firmware),
        Just(Fault::KfdNode),
        prop_oneof![Just(u16::MAX), any::<u16>()].prop_map(Fault::NoDescriptors),
        Just(Fault::Reset),
        any::<bool>().prop_map(|is_replaced| Fault::Gone { is_replaced }),
    ];
    // What a process learns in its first moments it tends to keep, so faults often meet one.
    let meanwhile = prop_oneof![5 => ordinary_step(has_setters), 1 => Just(Step::NewProcess { may_wake: true })];
    let faulty = (0..2usize, fault, vec(meanwhile, 0..4));
    prop_oneof![
        7 => ordinary_step(has_setters),
        1 => faulty.prop_map(|(gpu, fault, during)| Step::Fault { gpu, fault, during }),
    ]
}

/// A sequence on a machine with `model`, and at times a second GPU.
pub fn sequence(model: Model, has_setters: bool) -> impl Strategy<Value = Sequence> {
    let second = option::weighted(0.3, select(&[Model::Rx6600, Model::Mi210, Model::ArcB580][..]));
    let kernel = select(&[Kernel::V6_12, Kernel::V7_2][..]);
    (kernel, second, vec(step(has_setters), 0..40)).prop_map(move |(kernel, second, steps)| {
        let mut models = vec![model];
        if model != Model::OrinNano {
            models.extend(second);
        }
        Sequence { kernel, models, has_setters, steps }
    })
}
