//! The fan of an Arc, whose driver gives the turns since anyone's last read.

use std::time::Duration;

use crate::simulation::Simulation;
use drivers::{Kernel, Model};

/// Plays a minute in which we ask every two seconds, and another program reads the same file `lead`
/// before each of our calls. The fan changes speed twice.
fn worst_error(lead: Option<Duration>) -> u32 {
    let mut simulation = Simulation::new(Kernel::V7_2, &[Model::ArcB580]);
    simulation.machine().set_display(0, true);
    simulation.init().unwrap();
    let device = simulation.device(0).unwrap();
    let root = simulation.machine().root().to_owned();
    let card = root.join("sys/bus/pci/devices").join(simulation.machine().gpus[0].address());
    let hwmon = card.join("hwmon").read_dir().unwrap().next().unwrap().unwrap().path();
    let file = hwmon.canonicalize().unwrap().join("fan1_input");
    simulation.wait(Duration::from_secs(60));

    let mut worst = 0;
    for duty in [90, 220, 40] {
        simulation.machine().gpus[0].controls.fan = Some(duty);
        for _ in 0..10 {
            simulation.wait(Duration::from_secs(2));
            if let Some(lead) = lead {
                simulation.machine().read(&file).unwrap().unwrap();
                simulation.wait(lead);
            }
            let [first, second] = [(); 2].map(|()| device.fan_rpm(0).unwrap().get());
            assert_eq!(first, second);
            worst = worst.max(first.abs_diff(simulation.machine().gpus[0].fan_rpm()));
        }
    }
    worst
}

#[test]
fn alone_it_is_right_to_a_turn_in_half_a_second() {
    assert!(worst_error(None) <= 120);
}

#[test]
fn another_reader_just_before_us_does_not_spoil_it() {
    for milliseconds in [0, 4, 8, 20, 50, 100, 300, 900] {
        let error = worst_error(Some(Duration::from_millis(milliseconds)));
        assert!(error <= 200, "{error} RPM with the other read {milliseconds} ms before");
    }
}
