//! The old `radeon` driver: radeon_pm.c. It tells no load, power or energy.

use std::io;

use crate::{Driver, Hardware, Tree, fail, line, pci};

pub struct Radeon;

impl Driver for Radeon {
    fn probe(&mut self, gpu: &mut Hardware, tree: &mut Tree) {
        let hwmon = pci::probe(gpu, tree, "radeon").hwmon;
        tree.read_only(&hwmon, &["temp1_input", "freq1_input"]);
        tree.put(&hwmon, "temp1_crit", 120_000);
    }

    fn show(&mut self, gpu: &mut Hardware, name: &str) -> io::Result<Vec<u8>> {
        // radeon_hwmon_show_temp and _sclk: a card that is switched off refuses. No read takes a
        // runtime PM reference.
        if gpu.is_asleep() {
            return fail(libc::EINVAL);
        }
        gpu.ask_firmware()?;
        match name {
            "temp1_input" => line(gpu.celsius() * 1000),
            "freq1_input" => line(u64::from(gpu.graphics_clock()) * 1_000_000),
            _ => unreachable!("{name}"),
        }
    }
}
