//! A device's `power` folder: drivers/base/power/sysfs.c. Reading it wakes nothing.

use std::io;

use crate::{Hardware, Tree, fail, line};

pub const PREFIX: &str = "power/";

pub fn probe(tree: &mut Tree, device: &str) {
    tree.writable(device, &["power/control"]);
    tree.read_only(
        device,
        &[
            "power/runtime_status",
            // With CONFIG_PM_ADVANCED_DEBUG, as in Debian's kernels.
            "power/runtime_usage",
            "power/autosuspend_delay_ms",
            "power/runtime_active_time",
            "power/runtime_suspended_time",
        ],
    );
}

pub fn show(gpu: &Hardware, name: &str) -> io::Result<Vec<u8>> {
    match name {
        "power/runtime_usage" => line(u8::from(gpu.is_held() || gpu.is_resuming())),
        "power/runtime_status" if gpu.is_resuming() => line("resuming"),
        "power/runtime_status" if gpu.is_suspending() => line("suspending"),
        "power/runtime_status" if gpu.is_asleep() => line("suspended"),
        "power/runtime_status" => line("active"),
        // drivers/pci/pci.c, pci_pm_init: sleep is forbidden until a driver allows it.
        "power/control" if gpu.is_sleep_forbidden || gpu.board.autosuspend.is_none() => line("on"),
        "power/control" => line("auto"),
        "power/autosuspend_delay_ms" => match gpu.board.autosuspend {
            Some(delay) => line(delay.as_millis()),
            None => fail(libc::EIO),
        },
        "power/runtime_active_time" => line((gpu.now - gpu.suspended_time).as_millis()),
        "power/runtime_suspended_time" => line(gpu.suspended_time.as_millis()),
        _ => unreachable!("{name}"),
    }
}

pub fn store_control(gpu: &mut Hardware, text: &str) -> io::Result<()> {
    match text.trim_end() {
        "on" => {
            gpu.wake("power/control");
            gpu.is_sleep_forbidden = true;
        }
        "auto" => gpu.is_sleep_forbidden = false,
        _ => return fail(libc::EINVAL),
    }
    Ok(())
}
