//! A Jetson: NVIDIA's `nvgpu` module, and the board's rail monitor, thermal zones and fan.

use std::io;

use crate::{Driver, Hardware, Tree, fail, line, runtime_pm};

const NAME: &str = "17000000.gpu";
const RAIL_MILLIVOLTS: u32 = 5000;

pub struct Nvgpu;

impl Driver for Nvgpu {
    fn probe(&mut self, gpu: &mut Hardware, tree: &mut Tree) {
        let compatible = ["nvidia,p3768-0000+p3767-0005", "nvidia,p3767-0005", "nvidia,tegra234"];
        let device_tree = "sys/firmware/devicetree/base";
        tree.put_strings(device_tree, "compatible", &compatible);
        tree.put_strings(device_tree, "serial-number", &["1421000000042"]);

        let device = format!("sys/devices/platform/bus@0/{NAME}");
        tree.own(&device);
        tree.put(&device, "uevent", "DRIVER=gk20a\nOF_COMPATIBLE_0=nvidia,ga10b");
        tree.put(&device, "railgate_enable", 1);
        tree.read_only(&device, &["load"]);
        runtime_pm::probe(tree, &device);
        tree.link(&format!("{device}/driver"), "sys/bus/platform/drivers/gk20a");
        tree.link(&format!("sys/bus/platform/drivers/gk20a/{NAME}"), &device);
        tree.live_as(&format!("dev/{}", self.node(gpu)), "node", true);
        tree.read_only("proc", &["meminfo"]);

        let devfreq = format!("{device}/devfreq/{NAME}");
        let levels: Vec<_> =
            gpu.board.graphics.iter().map(|level| format!("{level}000000")).collect();
        tree.put(&devfreq, "available_frequencies", levels.join(" "));
        tree.read_only(&devfreq, &["cur_freq"]);
        tree.link(&format!("{devfreq}/device"), &device);
        tree.link(&format!("sys/class/devfreq/{NAME}"), &devfreq);

        let (fan, rails) = ("sys/class/hwmon/hwmon0", "sys/class/hwmon/hwmon1");
        tree.put(fan, "name", "pwmfan");
        tree.read_only(fan, &["pwm1"]);
        tree.put(rails, "name", "ina3221");
        tree.put(rails, "in1_label", "VDD_IN");
        tree.put(rails, "in2_label", "VDD_CPU_GPU_CV");
        tree.read_only(rails, &["in1_input", "in2_input", "curr1_input", "curr2_input"]);

        for (number, kind) in ["gpu-thermal", "tj-thermal"].into_iter().enumerate() {
            let zone = format!("sys/class/thermal/thermal_zone{number}");
            tree.put(&zone, "type", kind);
            tree.put(&zone, "trip_point_0_type", "critical");
            tree.put(&zone, "trip_point_0_temp", 104_500);
            tree.live_as(&format!("{zone}/temp"), kind, false);
        }
    }

    fn show(&mut self, gpu: &mut Hardware, name: &str) -> io::Result<Vec<u8>> {
        match name {
            // nvgpu's os/linux/sysfs.c, gk20a_load_show: 0 while the GPU is off. Else it calls
            // gk20a_busy and gk20a_idle, which restart the timer (os/linux/module.c).
            "load" if gpu.is_asleep() => line(0),
            "load" => {
                gpu.wake_and_ask(name)?;
                line(gpu.load() * 10)
            }
            // os/linux/scale.c, get_cur_freq, takes no reference.
            "cur_freq" => line(gpu.graphics_clock() * 1_000_000),
            // drivers/thermal/tegra/tegra-bpmp-thermal.c: a sensor in a gated domain gives EAGAIN.
            "gpu-thermal" if gpu.is_asleep() => fail(libc::EAGAIN),
            "gpu-thermal" | "tj-thermal" => line(gpu.celsius() * 1000),
            // drivers/hwmon/pwm-fan.c and ina3221.c: other devices, which know nothing of the GPU.
            "pwm1" => line(gpu.fan_duty()),
            "in1_input" | "in2_input" => line(RAIL_MILLIVOLTS),
            "curr1_input" | "curr2_input" => {
                gpu.ask_firmware()?;
                let others = if name == "curr1_input" { 4000 } else { 0 };
                line((gpu.milliwatts() + others) * 1000 / RAIL_MILLIVOLTS)
            }
            "node" => {
                gpu.wake(name);
                Ok(Vec::new())
            }
            // The GPU's memory is the system's, of which other programs hold 2 GiB.
            "meminfo" => {
                let total = gpu.board.memory >> 10;
                let available = total - (2 << 20) - (gpu.memory_used() >> 10);
                line(format_args!("MemTotal: {total} kB\nMemAvailable: {available} kB"))
            }
            _ => unreachable!("{name}"),
        }
    }

    fn node(&self, _gpu: &Hardware) -> String {
        "nvgpu/igpu0/ctrl".to_owned()
    }
}
