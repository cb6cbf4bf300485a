//! Sequences about sleep that chance would seldom draw.

use drivers::{Api, Kernel, Model};

use crate::{
    run,
    steps::{Fault, Sequence, Step},
};

const ROUNDS: Step = Step::Monitor { rounds: 3, period: 1000, inits: false };

fn play(model: Model, steps: &[Step]) {
    for kernel in [Kernel::V6_12, Kernel::V7_2] {
        let sequence =
            Sequence { kernel, models: vec![model], has_setters: false, steps: steps.to_vec() };
        if let Err(reason) = run::run(&sequence) {
            panic!("\nbroken {reason}\n{sequence}");
        }
    }
}

/// A process that has been waiting begins to work, and takes no new memory.
fn work_after_a_pause(load: u32) {
    let waiting = Step::StartJob { gpu: 0, api: Api::Graphics, load: 0 };
    let work = Step::SetLoad { gpu: 0, load };
    for model in [Model::Rx6600, Model::ArcB580] {
        play(model, &[waiting.clone(), ROUNDS, work.clone(), ROUNDS, ROUNDS]);
    }
}

#[test]
fn one_long_job() {
    work_after_a_pause(100);
}

#[test]
fn short_jobs() {
    work_after_a_pause(40);
}

#[test]
fn waking() {
    play(Model::Rx6600, &[Step::NewProcess { may_wake: false }, Step::Waking { gpu: 0 }]);
}

#[test]
fn reset() {
    play(
        Model::Mi210,
        &[ROUNDS, Step::Fault { gpu: 0, fault: Fault::Reset, during: vec![ROUNDS] }],
    );
}

#[test]
fn cooling() {
    for may_wake in [true, false] {
        let job = Step::StartJob { gpu: 0, api: Api::Compute, load: 100 };
        let (end, pause) = (Step::EndJob { gpu: 0 }, Step::Stop(60_000));
        play(Model::Rx6900Xt, &[Step::NewProcess { may_wake }, job, ROUNDS, end, pause, ROUNDS]);
    }
}

#[test]
fn short_of_descriptors() {
    for bit in 0..16 {
        let fault =
            Step::Fault { gpu: 0, fault: Fault::NoDescriptors(1 << bit), during: vec![ROUNDS] };
        play(Model::Rx6900Xt, &[Step::NewProcess { may_wake: false }, fault]);
    }
}
