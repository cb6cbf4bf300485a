//! Intel's `xe` driver on Battlemage. Nearly every read resumes the GPU and restarts its timer
//! (xe_pm.c, xe_pm_runtime_get and _put).

use std::io;

use crate::{Api, Driver, Hardware, Job, Kernel, Tree, fail, line, number, pci};

/// The energy register counts 2^-14 J, so its 32 bits hold 262 kJ.
const ENERGY_SHIFT: u32 = 14;
/// The GPU's timestamp, in which fdinfo counts, runs at 19.2 MHz.
const CYCLES_PER_MILLISECOND: u128 = 19_200;
const JIFFY_MILLISECONDS: u128 = 4;

#[derive(Default)]
pub struct Xe {
    /// The card's channel, and the chip's.
    energy: [EnergyChannel; 2],
    fan_pulses: u64,
    fan_jiffies: u128,
}

#[derive(Default)]
struct EnergyChannel {
    register: u32,
    sum: u64,
}

impl Xe {
    /// xe_hwmon.c, xe_hwmon_energy_get: the sum grows only when it is read, so it loses every
    /// wrap but one between two reads.
    fn microjoules(&mut self, gpu: &Hardware, channel: usize) -> u128 {
        let card = gpu.energy_counter(ENERGY_SHIFT);
        let register = if channel == 0 { card } else { card / 4 * 3 } as u32;
        let state = &mut self.energy[channel];
        state.sum += u64::from(register.wrapping_sub(state.register));
        state.register = register;
        (u128::from(state.sum) * 1_000_000) >> ENERGY_SHIFT
    }

    /// xe_hwmon.c, xe_hwmon_fan_input_read: whole turns since anyone's last read, over the jiffies
    /// since then.
    fn fan_rpm(&mut self, gpu: &Hardware) -> io::Result<u128> {
        let (pulses, jiffies) =
            ((gpu.fan_turns * 2.0) as u64, gpu.now.as_millis() / JIFFY_MILLISECONDS);
        let milliseconds = (jiffies - self.fan_jiffies) * JIFFY_MILLISECONDS;
        if milliseconds == 0 {
            return fail(libc::EAGAIN);
        }
        let turns = u128::from(pulses - self.fan_pulses) / 2;
        (self.fan_pulses, self.fan_jiffies) = (pulses, jiffies);
        Ok((turns * 60_000).div_ceil(milliseconds))
    }
}

impl Driver for Xe {
    fn probe(&mut self, gpu: &mut Hardware, tree: &mut Tree) {
        let pci::Folders { device, hwmon } = pci::probe(gpu, tree, "xe");
        let frequency = format!("{device}/tile0/gt0/freq0");
        tree.read_only(&frequency, &["act_freq", "cur_freq", "min_freq", "max_freq"]);
        tree.read_only(&frequency, &["rp0_freq", "rpe_freq", "rpn_freq", "throttle/status"]);
        for reason in ["pl1", "pl2", "pl4", "thermal", "prochot", "ratl", "vr_thermalert", "vr_tdc"]
        {
            tree.read_only(&frequency, &[&format!("throttle/reason_{reason}")]);
        }
        let idle = format!("{device}/tile0/gt0/gtidle");
        tree.put(&idle, "name", "gt0-rc");
        tree.read_only(&idle, &["idle_residency_ms", "idle_status"]);

        // xe_hwmon.c, xe_hwmon_read_label: labels take no reference.
        for (name, label) in [("power1", "card"), ("energy1", "card"), ("energy2", "pkg")] {
            tree.put(&hwmon, &format!("{name}_label"), label);
        }
        tree.read_only(&hwmon, &["energy1_input", "energy2_input"]);
        if gpu.kernel == Kernel::V6_12 {
            // It has no temperature or fan yet.
            tree.writable(&hwmon, &["power1_max"]);
        } else {
            tree.writable(&hwmon, &["power1_cap"]);
            tree.put(&hwmon, "temp2_label", "pkg");
            tree.put(&hwmon, "temp3_label", "vram");
            tree.read_only(&hwmon, &["temp2_input", "temp2_crit", "temp2_emergency"]);
            tree.read_only(&hwmon, &["temp3_input", "fan1_input"]);
        }
        // xe_hwmon_get_preregistration_info takes the first reading of each counter.
        self.microjoules(gpu, 0);
        self.microjoules(gpu, 1);
        let _ = self.fan_rpm(gpu);
    }

    fn show(&mut self, gpu: &mut Hardware, name: &str) -> io::Result<Vec<u8>> {
        let range = gpu.controls.graphics;
        // xe_gt_freq.c: these two are kept in memory.
        match name {
            "rpn_freq" => return line(range.min),
            "rp0_freq" if gpu.kernel == Kernel::V7_2 => return line(range.max),
            _ => gpu.wake_and_ask(name)?,
        }
        match name {
            "act_freq" => line(gpu.graphics_clock()),
            "cur_freq" => line(gpu.graphics_clock().max(range.min)),
            "min_freq" | "rpe_freq" => line(range.min),
            "max_freq" | "rp0_freq" => line(range.max),
            "idle_residency_ms" => line(gpu.idle_time.as_millis()),
            "idle_status" => line(if gpu.load() > 0 { "gt-c0" } else { "gt-c6" }),
            "energy1_input" => line(self.microjoules(gpu, 0)),
            "energy2_input" => line(self.microjoules(gpu, 1)),
            "power1_max" | "power1_cap" => line(gpu.controls.power_limit.unwrap_or(0) * 1_000_000),
            "temp2_input" | "temp3_input" => line(gpu.celsius() * 1000),
            "temp2_crit" => line(100_000),
            "temp2_emergency" => line(125_000),
            "fan1_input" => line(self.fan_rpm(gpu)?),
            _ if name.starts_with("throttle/") => line(0),
            _ => unreachable!("{name}"),
        }
    }

    /// xe_hwmon.c, xe_hwmon_power_max_write: 0 turns the limit off. 7.2 cuts a limit that is above
    /// the firmware's, and reports success.
    fn store(&mut self, gpu: &mut Hardware, name: &str, text: &str) -> io::Result<()> {
        let mut watts = (number::<u64>(text)? / 1_000_000) as u32;
        gpu.wake_and_ask(name)?;
        if let (Kernel::V7_2, Some([_, at_boot, _])) = (gpu.kernel, gpu.board.power_limits) {
            watts = watts.min(at_boot);
        }
        gpu.controls.power_limit = if watts == 0 { None } else { Some(watts) };
        Ok(())
    }

    fn fdinfo(&self, gpu: &mut Hardware, job: &Job) -> String {
        // xe_drm_client.c, show_run_ticks, reads the GPU's timestamp.
        gpu.wake("fdinfo");
        let mut text = pci::fdinfo_head(gpu, job, "xe");
        for kind in ["total", "resident"] {
            text += &format!("drm-{kind}-gtt:\t0\ndrm-{kind}-vram0:\t{} KiB\n", job.memory >> 10);
        }
        let used = if job.api == Api::Compute { "ccs" } else { "rcs" };
        let total = (gpu.now - gpu.suspended_time).as_millis() * CYCLES_PER_MILLISECOND;
        for engine in ["rcs", "vcs", "ccs"] {
            let busy =
                if engine == used { job.busy.as_millis() * CYCLES_PER_MILLISECOND } else { 0 };
            text += &format!("drm-cycles-{engine}:\t{busy}\ndrm-total-cycles-{engine}:\t{total}\n");
        }
        text
    }
}
