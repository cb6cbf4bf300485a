//! A computer with GPUs, and what can happen to it.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    Api, Controls, Driver, Hardware, Kernel, Model, Tree,
    amdgpu::{Amdgpu, kfd},
    fail,
    hardware::Job,
    line,
    nvgpu::Nvgpu,
    pci,
    radeon::Radeon,
    runtime_pm,
    xe::Xe,
};

pub struct Machine {
    /// By slot.
    pub gpus: Vec<Hardware>,
    /// A fault: the reader is short of descriptors. Each open takes the next bit, round and round,
    /// and fails if it is set.
    pub failing_opens: u16,
    drivers: Vec<Box<dyn Driver>>,
    /// The slots in KFD's order.
    kfd_nodes: Vec<usize>,
    kfd_generation: u32,
    tree: Tree,
    now: Duration,
    last_pid: u32,
}

fn driver_for(gpu: &Hardware) -> Box<dyn Driver> {
    match gpu.board.model {
        Model::Hd7870M => Box::new(Radeon),
        Model::ArcB580 => Box::new(Xe::default()),
        Model::OrinNano => Box::new(Nvgpu),
        _ => Box::new(Amdgpu::new(gpu.board)),
    }
}

impl Machine {
    /// Fills the empty folder `root`. The machine is on mains power, and has been idle for a
    /// minute: every GPU that can sleep does.
    pub fn new(root: &Path, kernel: Kernel, models: &[Model]) -> Self {
        let gpus: Vec<_> = (models.iter().enumerate())
            .map(|(slot, model)| Hardware::new(model.board(), kernel, slot))
            .collect();
        let mut tree = Tree::new(root);
        tree.folder("sys/class/drm");
        tree.folder("dev/dri");
        tree.put("proc", "meminfo", "MemTotal:        8388608 kB\nMemAvailable:    6291456 kB");
        let release = if kernel == Kernel::V6_12 { "6.12.0" } else { "7.2.0" };
        tree.put("proc/sys/kernel", "osrelease", release);
        // include/linux/proc_ns.h, PROC_PID_INIT_INO: the host's own PID namespace.
        tree.link_text("proc/self/ns/pid", "pid:[4026531836]");
        let mut machine = Self {
            drivers: gpus.iter().map(driver_for).collect(),
            gpus,
            failing_opens: 0,
            kfd_nodes: Vec::new(),
            kfd_generation: 0,
            tree,
            now: Duration::ZERO,
            // Above the kernel's highest pid, so never the reader's own.
            last_pid: 5_000_000,
        };
        machine.set_on_battery(false);
        for slot in 0..models.len() {
            machine.bind(slot);
        }
        machine.advance(Duration::from_secs(60));
        machine
    }

    pub fn root(&self) -> &Path {
        &self.tree.root
    }

    /// The folder of the GPU in a slot.
    pub fn device_folder(&self, slot: usize) -> PathBuf {
        self.root().join("sys/bus/pci/devices").join(self.gpus[slot].address())
    }

    /// The time since the machine started.
    pub fn now(&self) -> Duration {
        self.now
    }

    pub fn advance(&mut self, span: Duration) {
        self.now += span;
        for (gpu, driver) in self.gpus.iter_mut().zip(&mut self.drivers) {
            let was_asleep = gpu.is_asleep();
            gpu.advance_to(self.now);
            if gpu.is_asleep() && !was_asleep {
                driver.after_sleep(gpu);
            }
        }
    }

    /// Reads a live file, and lets the time pass that this takes. `None` for any other file.
    pub fn read(&mut self, path: &Path) -> Option<io::Result<Vec<u8>>> {
        if self.is_out_of_descriptors() {
            return Some(fail(libc::EMFILE));
        }
        let file = self.tree.find(path)?;
        let gpu = &mut self.gpus[file.slot];
        let result = if file.name.starts_with(runtime_pm::PREFIX) {
            runtime_pm::show(gpu, &file.name)
        } else if file.name.starts_with(pci::PREFIX) {
            pci::show(gpu, &file.name)
        } else if let Some((name, pid)) = file.name.split_once(' ') {
            // A process's file. It goes with the process, so the job is there.
            let job = *gpu.jobs().find(|job| job.pid.to_string() == pid)?;
            match name {
                "vram" => line(job.memory),
                _ => Ok(self.drivers[file.slot].fdinfo(gpu, &job).into_bytes()),
            }
        } else {
            self.drivers[file.slot].show(gpu, &file.name)
        };
        self.wait_for(file.slot);
        Some(result)
    }

    /// Writes a file, as root. `None` if there is no such file.
    pub fn write(&mut self, path: &Path, bytes: &[u8]) -> Option<io::Result<()>> {
        if self.is_out_of_descriptors() {
            return Some(fail(libc::EMFILE));
        }
        // fs/kernfs/file.c, kernfs_fop_open: without a write bit even root is refused.
        let Some(file) = self.tree.find(path).filter(|file| file.is_writable) else {
            return if path.exists() { Some(fail(libc::EACCES)) } else { None };
        };
        // fs/open.c, do_truncate: opening it with O_TRUNC sets even a sysfs file's times.
        std::fs::File::create(path).unwrap();
        let gpu = &mut self.gpus[file.slot];
        let text = String::from_utf8_lossy(bytes);
        let result = if &*file.name == "power/control" {
            runtime_pm::store_control(gpu, &text)
        } else if gpu.writes_until_refusal == Some(0) {
            gpu.writes_until_refusal = None;
            fail(libc::EINVAL)
        } else {
            gpu.writes_until_refusal = gpu.writes_until_refusal.map(|count| count - 1);
            gpu.writes.push((file.name.to_string(), text.trim_end().to_owned()));
            self.drivers[file.slot].store(gpu, &file.name, &text)
        };
        self.wait_for(file.slot);
        Some(result)
    }

    fn is_out_of_descriptors(&mut self) -> bool {
        self.failing_opens = self.failing_opens.rotate_left(1);
        self.failing_opens & 1 == 1
    }

    fn wait_for(&mut self, slot: usize) {
        if self.gpus[slot].returns_at > self.now {
            self.advance(self.gpus[slot].returns_at - self.now);
        }
    }

    /// Starts a process that holds an eighth of the memory, in place of the one that was there.
    pub fn start_job(&mut self, slot: usize, api: Api, load: u32) {
        self.end_job(slot);
        self.last_pid += 1;
        let (pid, gpu) = (self.last_pid, &mut self.gpus[slot]);
        gpu.job = Some(Job { pid, api, load, memory: gpu.board.memory / 8, busy: Duration::ZERO });
        self.open(slot, pid, api);
        if api == Api::Compute {
            self.add_queue(slot, pid);
        }
    }

    /// Tells what a real process now holds on a GPU, and how busy it keeps it.
    pub fn set_program(&mut self, slot: usize, pid: u32, memory: u64, load: u32) {
        let known = self.gpus[slot].programs.iter().position(|program| program.pid == pid);
        let index = known.unwrap_or_else(|| {
            let new = Job { pid, api: Api::Compute, load: 0, memory: 0, busy: Duration::ZERO };
            self.gpus[slot].programs.push(new);
            self.open(slot, pid, Api::Compute);
            self.gpus[slot].programs.len() - 1
        });
        let gpu = &mut self.gpus[slot];
        let program = &mut gpu.programs[index];
        let is_first_work = load > 0 && program.load == 0 && program.busy.is_zero();
        (program.memory, program.load) = (memory, load);
        gpu.most_used = gpu.most_used.max(gpu.memory_used());
        gpu.interrupts += 1;
        gpu.resume();
        if is_first_work {
            self.add_queue(slot, pid);
        }
    }

    pub fn end_program(&mut self, pid: u32) {
        for slot in 0..self.gpus.len() {
            let programs = &mut self.gpus[slot].programs;
            if let Some(index) = programs.iter().position(|program| program.pid == pid) {
                programs.remove(index);
                self.close(slot, pid);
            }
        }
    }

    fn open(&mut self, slot: usize, pid: u32, api: Api) {
        let gpu = &mut self.gpus[slot];
        gpu.resume();
        // Its memory is cleared and mapped by jobs.
        gpu.interrupts += 1;
        let (tree, folder) = (&mut self.tree, format!("proc/{pid}"));
        tree.slot = slot;
        tree.put(&folder, "comm", "job");
        tree.put(&folder, "status", format_args!("Name:\tjob\nPid:\t{pid}\nNSpid:\t{pid}"));
        tree.put_strings(&folder, "cmdline", &["/usr/bin/job"]);
        let fd = 5 + slot;
        tree.live_as(&format!("{folder}/fdinfo/{fd}"), &format!("fdinfo {pid}"), false);
        let node = self.drivers[slot].node(gpu);
        tree.link_text(&format!("{folder}/fd/{fd}"), &format!("/dev/{node}"));
        if api == Api::Compute && gpu.board.model.is_amdgpu() {
            kfd::add_process(tree, gpu, pid);
        }
    }

    fn add_queue(&mut self, slot: usize, pid: u32) {
        if self.gpus[slot].board.model.is_amdgpu() {
            kfd::add_queue(&mut self.tree, &self.gpus[slot], pid);
        }
    }

    fn close(&mut self, slot: usize, pid: u32) {
        // amdgpu_kms.c, amdgpu_driver_postclose_kms; xe_device.c, xe_file_close.
        self.gpus[slot].resume();
        self.gpus[slot].interrupts += 1;
        self.tree.remove(&format!("proc/{pid}"));
        kfd::remove_process(&mut self.tree, pid);
    }

    /// Changes the load of the job, which keeps its memory. At 0 it waits with the GPU open.
    pub fn set_load(&mut self, slot: usize, load: u32) {
        let gpu = &mut self.gpus[slot];
        let job = gpu.job.as_mut().expect("a job is running");
        // Work that ends raises one, as the first of many short jobs does at once.
        gpu.interrupts += u64::from(job.load > 0 || (1..100).contains(&load));
        job.load = load;
        if load > 0 {
            gpu.resume();
        }
    }

    pub fn end_job(&mut self, slot: usize) {
        if let Some(job) = self.gpus[slot].job.take() {
            self.close(slot, job.pid);
        }
    }

    pub fn set_display(&mut self, slot: usize, is_connected: bool) {
        self.gpus[slot].has_display = is_connected;
        self.gpus[slot].resume();
    }

    /// drivers/power/supply/power_supply_sysfs.c.
    pub fn set_on_battery(&mut self, is_on_battery: bool) {
        let (mains, battery) = ("sys/class/power_supply/AC", "sys/class/power_supply/BAT0");
        self.tree.put(mains, "type", "Mains");
        self.tree.put(mains, "online", u8::from(!is_on_battery));
        self.tree.put(battery, "type", "Battery");
        self.tree.put(battery, "present", 1);
        self.tree.put(battery, "status", if is_on_battery { "Discharging" } else { "Full" });
    }

    /// Makes the GPU a cloud guest's: amdgpu_pm.c, hwmon_attributes_visible, drops the write bits.
    pub fn make_read_only(&mut self, slot: usize) {
        self.tree.protect(slot);
    }

    /// The GPU hangs, and its job is killed. The reset lasts until [`Self::finish_reset`].
    pub fn start_reset(&mut self, slot: usize) {
        self.end_job(slot);
        let gpu = &mut self.gpus[slot];
        gpu.resume();
        gpu.is_resetting = true;
        self.drivers[slot].after_reset(gpu);
        // amdgpu_device.c, amdgpu_device_reinit_after_reset, loads the firmware anew. xe_gt.c,
        // gt_reset, leaves the power unit alone.
        if gpu.board.model.is_amdgpu() {
            gpu.counter_start = gpu.joules;
        }
    }

    pub fn finish_reset(&mut self, slot: usize) {
        self.gpus[slot].is_resetting = false;
    }

    /// The GPU and its files go. With [`Self::plug`], this is also a reload of the driver.
    pub fn unplug(&mut self, slot: usize) {
        self.end_job(slot);
        self.gpus[slot].is_plugged = false;
        self.gpus[slot].has_display = false;
        self.tree.remove_gpu(slot);
        if self.kfd_nodes.contains(&slot) {
            self.kfd_nodes.retain(|&node| node != slot);
            self.rebuild_kfd();
        }
    }

    /// The board comes back, with its counters restarted and its limits as at boot.
    pub fn plug(&mut self, slot: usize) {
        let gpu = &mut self.gpus[slot];
        // The firmware has counted a little by the time that the driver is loaded.
        gpu.counter_start = gpu.joules - 0.0005;
        gpu.controls = Controls::at_boot(gpu.board);
        gpu.is_sleep_forbidden = false;
        self.drivers[slot] = driver_for(gpu);
        self.bind(slot);
    }

    /// Another board of the same model takes the empty slot.
    pub fn plug_another(&mut self, slot: usize) {
        self.gpus[slot].serial += 1;
        self.plug(slot);
    }

    fn bind(&mut self, slot: usize) {
        let gpu = &mut self.gpus[slot];
        assert!(!gpu.is_plugged, "the slot is taken");
        gpu.is_plugged = true;
        gpu.resume();
        self.tree.slot = slot;
        self.drivers[slot].probe(gpu, &mut self.tree);
        if gpu.board.model.is_amdgpu() {
            self.kfd_nodes.push(slot);
            self.rebuild_kfd();
        }
    }

    fn rebuild_kfd(&mut self) {
        self.kfd_generation += 1;
        let gpus = self.kfd_nodes.iter().map(|&slot| &self.gpus[slot]);
        kfd::rebuild_topology(&mut self.tree, self.kfd_generation, gpus);
    }
}
