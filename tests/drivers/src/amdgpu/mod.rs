//! The `amdgpu` driver. Rules are from pm/amdgpu_pm.c where they name no other file.

mod clocks;
mod fan;
pub mod kfd;
mod metrics;
mod tables;

use std::io;

use clocks::Clocks;
use fan::Fan;

use crate::{
    Api, Board, Driver, Hardware, Job, Kernel, Model, Tree, fail, hardware::FULL_FAN_RPM, line,
    number, pci,
};

pub struct Amdgpu {
    clocks: Clocks,
    fan: Fan,
    /// The lowest, default and highest power limit, as the driver has worked them out.
    power_limits: [u32; 3],
}

impl Amdgpu {
    pub fn new(board: &Board) -> Self {
        let power_limits = board.power_limits.unwrap_or_default();
        Self { clocks: Clocks::new(board), fan: Fan::new(), power_limits }
    }
}

/// What each read of a sensor or a limit does first.
fn access_to_read(gpu: &mut Hardware, name: &str) -> io::Result<()> {
    // 7.2, amdgpu_pm_get_access_if_active: no read wakes the card, but one that finds it awake
    // restarts the timer. 6.12, amdgpu_hwmon_get_sensor_generic: any read wakes it.
    if gpu.kernel == Kernel::V7_2 && gpu.is_asleep() {
        return fail(libc::EBUSY);
    }
    let result = access_to_write(gpu, name);
    // Seen on the real driver: a sensor whose message fails is called unsupported.
    let is_sensor = ["_input", "_average", "_percent"].iter().any(|end| name.ends_with(end));
    if result.is_err() && is_sensor && !gpu.is_resetting { fail(libc::EOPNOTSUPP) } else { result }
}

/// What each write does first: amdgpu_pm_get_access in 7.2.
fn access_to_write(gpu: &mut Hardware, name: &str) -> io::Result<()> {
    if gpu.is_resetting {
        return fail(if gpu.kernel == Kernel::V6_12 { libc::EPERM } else { libc::EBUSY });
    }
    gpu.wake_and_ask(name)
}

impl Driver for Amdgpu {
    /// The files are those that amdgpu_device_attr_create and hwmon_attributes_visible leave.
    fn probe(&mut self, gpu: &mut Hardware, tree: &mut Tree) {
        let pci::Folders { device, hwmon } = pci::probe(gpu, tree, "amdgpu");
        let (board, model) = (gpu.board, gpu.board.model);
        tree.put(&device, "vbios_version", "113-MODEL-001");
        tree.put(&device, "mem_info_vram_total", board.memory);
        tree.put(&device, "mem_info_vis_vram_total", board.memory);
        tree.put(&device, "mem_info_gtt_total", 4u64 << 30);
        tree.put(&device, "mem_info_gtt_used", 12 << 20);
        tree.read_only(&device, &["mem_info_vram_used", "mem_info_vis_vram_used"]);
        tree.read_only(&device, &["gpu_busy_percent", "gpu_metrics"]);
        tree.writable(
            &device,
            &["power_dpm_force_performance_level", "pp_dpm_sclk", "pp_dpm_mclk"],
        );
        // amdgpu_smu.c, smu_set_funcs: APUs and Instinct from MI200 on need no overdrive switch.
        if !matches!(model, Model::Rx6600 | Model::Mi100) {
            tree.writable(&device, &["pp_od_clk_voltage"]);
        }
        if model == Model::Rx7900Xtx {
            tree.writable(&device, &[fan::CURVE]);
            if gpu.kernel == Kernel::V7_2 {
                tree.writable(&device, &[fan::ZERO_RPM]);
            }
        }

        tree.put(&hwmon, "power1_label", "PPT");
        tree.put(&hwmon, "freq1_label", "sclk");
        tree.read_only(&hwmon, &["freq1_input"]);
        if model == Model::Phoenix {
            tree.put(&hwmon, "temp1_label", "edge");
            tree.read_only(&hwmon, &["temp1_input", "power1_average", "power1_input"]);
            return;
        }
        tree.put(&device, "unique_id", format_args!("{:016x}", gpu.serial));
        tree.read_only(&device, &["mem_busy_percent"]);
        tree.put(&hwmon, "freq2_label", "mclk");
        let power = if model == Model::Mi300X { "power1_input" } else { "power1_average" };
        tree.read_only(&hwmon, &[power, "freq2_input"]);
        tree.read_only(&hwmon, &["power1_cap_min", "power1_cap_default", "power1_cap_max"]);
        tree.writable(&hwmon, &["power1_cap"]);
        for (channel, label) in [(1, "edge"), (2, "junction"), (3, "mem")] {
            if channel == 1 && model == Model::Mi300X {
                continue;
            }
            // amdgpu_hwmon_show_temp_thresh: thresholds are kept in memory.
            tree.put(&hwmon, &format!("temp{channel}_label"), label);
            tree.put(&hwmon, &format!("temp{channel}_crit"), 100_000);
            tree.put(&hwmon, &format!("temp{channel}_emergency"), 105_000);
            tree.read_only(&hwmon, &[&format!("temp{channel}_input")]);
        }
        if board.has_fan {
            tree.put(&hwmon, "pwm1_min", 0);
            tree.put(&hwmon, "pwm1_max", 255);
            tree.writable(&hwmon, &["pwm1", "pwm1_enable"]);
            tree.read_only(&hwmon, &["fan1_input", "fan1_max"]);
        }
    }

    fn show(&mut self, gpu: &mut Hardware, name: &str) -> io::Result<Vec<u8>> {
        // amdgpu_vram_mgr.c takes no reference, nor does KFD.
        match name {
            "mem_info_vram_used" | "mem_info_vis_vram_used" => return line(gpu.memory_used()),
            "gpu_id" | "properties" => return kfd::show(gpu, name),
            _ => access_to_read(gpu, name)?,
        }
        let [lowest, default, highest] = self.power_limits;
        let millions = |value: u32| line(u64::from(value) * 1_000_000);
        match name {
            "gpu_busy_percent" => line(gpu.load()),
            "mem_busy_percent" => line(gpu.load() / 2),
            "gpu_metrics" => Ok(metrics::table(gpu)),
            "power1_average" | "power1_input" => line(gpu.milliwatts() * 1000),
            "power1_cap" => millions(gpu.controls.power_limit.unwrap_or(0)),
            "power1_cap_min" => millions(lowest),
            "power1_cap_default" => millions(default),
            "power1_cap_max" => millions(highest),
            "freq1_input" => millions(gpu.graphics_clock()),
            "freq2_input" => millions(gpu.memory_clock()),
            "temp1_input" => line(gpu.celsius() * 1000),
            "temp2_input" if gpu.board.model == Model::Mi300X => line(gpu.celsius() * 1000),
            "temp2_input" => line((gpu.celsius() + 10) * 1000),
            "temp3_input" => line((gpu.celsius() + 5) * 1000),
            "pwm1" => line(gpu.fan_duty()),
            "pwm1_enable" => line(self.fan.mode),
            fan::CURVE | fan::ZERO_RPM => fan::show(&self.clocks.edited, name),
            "fan1_input" => line(gpu.fan_rpm()),
            "fan1_max" => line(FULL_FAN_RPM),
            "power_dpm_force_performance_level" => line(self.clocks.level),
            "pp_dpm_sclk" => Ok(tables::graphics(gpu, &self.clocks).into_bytes()),
            "pp_dpm_mclk" => Ok(tables::memory(gpu).into_bytes()),
            "pp_od_clk_voltage" => Ok(tables::overdrive(gpu, &self.clocks).into_bytes()),
            _ => unreachable!("{name}"),
        }
    }

    /// amdgpu_fdinfo.c takes no reference. KFD's queues bypass the scheduler, so they have no
    /// engine time.
    fn fdinfo(&self, gpu: &mut Hardware, job: &Job) -> String {
        let mut text = pci::fdinfo_head(gpu, job, "amdgpu");
        text += &format!("drm-memory-vram:\t{} KiB\ndrm-memory-gtt: \t0 KiB\n", job.memory >> 10);
        if job.api == Api::Graphics && !job.busy.is_zero() {
            text += &format!("drm-engine-gfx:\t{} ns\n", job.busy.as_nanos());
        }
        text
    }

    fn store(&mut self, gpu: &mut Hardware, name: &str, text: &str) -> io::Result<()> {
        access_to_write(gpu, name)?;
        match name {
            "power1_cap" => {
                set_power_limit(gpu, self.power_limits, number::<u32>(text)? / 1_000_000)
            }
            "pwm1_enable" => self.fan.set_mode(gpu, text),
            "pwm1" => self.fan.set_duty(gpu, text),
            _ => self.clocks.store(gpu, name, text),
        }
    }

    fn after_sleep(&mut self, gpu: &mut Hardware) {
        self.fan.sleep(gpu);
        self.clocks.sleep(gpu);
        // 6.12's smu_resume sends the present limit. Then smu_late_init asks for the range, which
        // sienna_cichlid_get_power_limit works out from the limit that the firmware has.
        if gpu.kernel == Kernel::V6_12
            && matches!(gpu.board.model, Model::Rx6600 | Model::Rx6900Xt)
            && let (Some(limits), Some(now)) = (gpu.board.power_limits, gpu.controls.power_limit)
        {
            self.power_limits = limits.map(|limit| limit * now / limits[1]);
        }
    }

    /// smu_restore_dpm_user_profile does nothing after a reset.
    fn after_reset(&mut self, gpu: &mut Hardware) {
        (self.fan, gpu.controls.fan) = (Fan::new(), None);
        self.clocks.reset(gpu);
    }
}

/// amdgpu_smu.c, smu_set_power_limit. 0 keeps the limit; 6.12 checks the range before it sees that.
fn set_power_limit(gpu: &mut Hardware, limits: [u32; 3], watts: u32) -> io::Result<()> {
    let [lowest, _, highest] = limits;
    if watts == 0 && (lowest == 0 || gpu.kernel == Kernel::V7_2) {
        return Ok(());
    }
    if !(lowest..=highest).contains(&watts) {
        return fail(libc::EINVAL);
    }
    gpu.controls.power_limit = Some(watts);
    Ok(())
}
