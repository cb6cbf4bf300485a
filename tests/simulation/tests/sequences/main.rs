//! Random sequences of load, sleep, faults, init, shutdown and setters. A failing one is shrunk.
//!
//! `SEED` picks the sequences, and `SOAK` multiplies their number.

mod energy;
mod intel_fans;
mod rare_energy;
mod readings;
mod run;
mod setters;
mod simulation;
mod sleep;
mod steps;
mod tuning;

use std::{cell::Cell, env, time::Duration};

use drivers::Model;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

/// How many sequences each test gets.
const CASES: u32 = 16;

/// A broken invariant: its name, a colon, and what was seen.
type Check = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}
use ensure;

fn variable(name: &str) -> u32 {
    env::var(name).map_or(1, |value| value.parse().expect(name))
}

/// `test` is below 100, and gives each test sequences of its own.
fn runner(test: u64) -> TestRunner {
    TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(u64::from(variable("SEED")) * 100 + test),
        cases: CASES * variable("SOAK"),
        max_shrink_iters: 1000,
        failure_persistence: None,
        ..Config::default()
    })
}

fn check(model: Model, has_setters: bool) {
    let mut runner = runner(model as u64 * 2 + u64::from(has_setters));
    let total = Cell::new(Duration::ZERO);
    let result = runner.run(&steps::sequence(model, has_setters), |sequence| {
        total.set(total.get() + run::run(&sequence).map_err(TestCaseError::fail)?);
        Ok(())
    });
    match result {
        Ok(()) => println!("{model:?}: {:.1} hours", total.get().as_secs_f64() / 3600.0),
        Err(TestError::Fail(reason, sequence)) => panic!("\nbroken {reason}\n{sequence}"),
        Err(error) => panic!("{error}"),
    }
}

macro_rules! models {
    ($($name:ident: $model:ident,)*) => {$(
        mod $name {
            #[test]
            fn watched() {
                super::check(super::Model::$model, false);
            }

            #[test]
            fn set() {
                super::check(super::Model::$model, true);
            }
        }
    )*};
}

models! {
    rx6600: Rx6600,
    rx6900xt: Rx6900Xt,
    phoenix: Phoenix,
    mi100: Mi100,
    mi210: Mi210,
    mi300x: Mi300X,
    hd7870m: Hd7870M,
    arc_b580: ArcB580,
    orin_nano: OrinNano,
}
