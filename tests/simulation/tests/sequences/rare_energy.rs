//! Sequences that once gave a wrong energy, and are too rare to be left to chance.

use std::time::Duration;

use crate::simulation::Simulation;
use drivers::{Api, Kernel, Model};
use omnivml::gpu::{Limit, Power};

fn joules(simulation: &Simulation) -> f64 {
    simulation.device(0).unwrap().energy().unwrap().microjoules() as f64 / 1e6
}

/// Runs a job at full load, and gives what it used.
fn work(simulation: &Simulation, seconds: u64) -> f64 {
    let before = simulation.machine().gpus[0].joules;
    simulation.machine().start_job(0, Api::Compute, 100);
    simulation.wait(Duration::from_secs(seconds));
    simulation.machine().end_job(0);
    simulation.machine().gpus[0].joules - before
}

#[test]
fn a_job_from_before_the_first_call_is_not_charged_to_the_next() {
    let mut simulation = Simulation::new(Kernel::V7_2, &[Model::ArcB580]);
    simulation.init().unwrap();
    // This spends the one wake, which also reads the counter.
    let limit = simulation.device(0).unwrap().power_limit(Limit::Current);
    assert_eq!(limit, Power::from_milliwatts(190_000));
    work(&simulation, 600);
    simulation.wait(Duration::from_secs(10));
    assert!(simulation.machine().gpus[0].is_asleep());

    let start = joules(&simulation);
    let used = work(&simulation, 30);
    let measured = joules(&simulation) - start;
    assert!((measured - used).abs() <= 0.02 * used, "{measured} J for {used}");
}

#[test]
fn a_counter_that_wraps_many_times_is_followed() {
    for model in [Model::Mi100, Model::ArcB580] {
        let mut simulation = Simulation::new(Kernel::V6_12, &[model]);
        simulation.init().unwrap();
        let start = joules(&simulation);
        let used = work(&simulation, 3600);
        let measured = joules(&simulation) - start;
        assert!((measured - used).abs() <= 0.001 * used, "{model:?}: {measured} J for {used}");
    }
}

#[test]
fn work_between_a_shutdown_and_the_next_init_is_counted() {
    for model in [Model::Rx6900Xt, Model::Phoenix, Model::Mi100, Model::ArcB580] {
        let mut simulation = Simulation::new(Kernel::V6_12, &[model]);
        simulation.init().unwrap();
        let start = joules(&simulation);
        simulation.shutdown();
        // Long enough for a counter of 32 bits to wrap more than once.
        let used = work(&simulation, 3600);
        simulation.init().unwrap();
        let measured = joules(&simulation) - start;
        assert!((measured - used).abs() <= 0.02 * used, "{model:?}: {measured} J for {used}");
    }
}
