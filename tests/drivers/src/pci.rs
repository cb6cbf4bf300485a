//! What every DRM device on PCI has: drivers/pci/pci-sysfs.c and drivers/gpu/drm/drm_sysfs.c.

use std::io;

use crate::{Hardware, Job, Model, Tree, fail, line, runtime_pm};

pub const PREFIX: &str = "pci/";

/// The folders of a GPU that its driver fills.
pub struct Folders {
    pub device: String,
    pub hwmon: String,
}

pub fn probe(gpu: &Hardware, tree: &mut Tree, driver: &str) -> Folders {
    let board = gpu.board;
    let port = format!("sys/devices/pci0000:00/0000:00:{:02x}.0", gpu.slot + 1);
    tree.own(&port);
    describe(tree, &port, (0x1022, 0x14db), "0x060400");
    let mut parent = port;
    if !matches!(board.model, Model::Phoenix | Model::Hd7870M) {
        let ids = if board.vendor == 0x1002 { [0x1478, 0x1479] } else { [0xe2ff, 0xe2f0] };
        for (bus, id) in [(gpu.bus() - 2, ids[0]), (gpu.bus() - 1, ids[1])] {
            parent += &format!("/0000:{bus:02x}:00.0");
            describe(tree, &parent, (board.vendor, id), "0x060400");
        }
    }
    let address = gpu.address();
    let device = format!("{parent}/{address}");
    describe(tree, &device, (board.vendor, board.device), "0x030000");
    tree.put(&device, "revision", format_args!("{:#04x}", board.revision));
    tree.put(&device, "subsystem_vendor", "0x1849");
    tree.put(&device, "subsystem_device", "0x5217");
    tree.put(&device, "numa_node", -1);
    tree.put(&device, "local_cpulist", "0-1");
    tree.put(&device, "uevent", format_args!("DRIVER={driver}\nPCI_SLOT_NAME={address}"));
    // pci-sysfs.c, irq_show: with MSI-X it names the legacy line. kernel/irq/irqdesc.c has the counts.
    let vector = 100 + gpu.slot;
    tree.put(&device, "irq", 16);
    tree.put("sys/kernel/irq/16", "per_cpu_count", "0,0");
    tree.put(&device, &format!("msi_irqs/{vector}"), "msix");
    tree.live_as(&format!("sys/kernel/irq/{vector}/per_cpu_count"), "pci/interrupts", false);
    tree.own(&format!("sys/kernel/irq/{vector}"));
    runtime_pm::probe(tree, &device);
    tree.link(&format!("{device}/driver"), &format!("sys/bus/pci/drivers/{driver}"));
    tree.link(&format!("{device}/subsystem"), "sys/bus/pci");
    tree.link(&format!("sys/bus/pci/drivers/{driver}/{address}"), &device);
    tree.link(&format!("sys/bus/pci/devices/{address}"), &device);

    let card = format!("card{}", gpu.slot);
    let render = format!("renderD{}", gpu.render_minor());
    for (node, minor) in [(&card, gpu.slot), (&render, gpu.render_minor())] {
        let folder = format!("{device}/drm/{node}");
        tree.put(&folder, "dev", format_args!("226:{minor}"));
        tree.link(&format!("{folder}/device"), &device);
        tree.link(&format!("sys/class/drm/{node}"), &folder);
        tree.link(&format!("sys/dev/char/226:{minor}"), &folder);
        tree.live_as(&format!("dev/dri/{node}"), "pci/node", true);
        tree.own(&format!("dev/dri/{node}"));
    }
    if !matches!(board.model, Model::Mi100 | Model::Mi210 | Model::Mi300X) {
        let connector = format!("{device}/drm/{card}/{card}-DP-1");
        for name in ["status", "enabled"] {
            tree.live_as(&format!("{connector}/{name}"), &format!("{PREFIX}{name}"), false);
        }
        tree.link(&format!("sys/class/drm/{card}-DP-1"), &connector);
    }

    // drivers/hwmon/hwmon.c takes the lowest free number, which need not be the one it had before.
    let number = gpu.slot as u64 + 16 * (gpu.now.as_secs() % 2);
    let hwmon = format!("{device}/hwmon/hwmon{number}");
    tree.put(&hwmon, "name", driver);
    tree.link(&format!("sys/class/hwmon/hwmon{number}"), &hwmon);
    Folders { device, hwmon }
}

fn describe(tree: &mut Tree, folder: &str, (vendor, device): (u16, u16), class: &str) {
    tree.put(folder, "vendor", format_args!("{vendor:#06x}"));
    tree.put(folder, "device", format_args!("{device:#06x}"));
    tree.put(folder, "class", class);
    tree.put(folder, "max_link_speed", "16.0 GT/s PCIe");
    for name in ["current_link_speed", "current_link_width", "max_link_width"] {
        tree.live_as(&format!("{folder}/{name}"), &format!("{PREFIX}{name}"), false);
    }
}

pub fn show(gpu: &mut Hardware, name: &str) -> io::Result<Vec<u8>> {
    match name {
        // amdgpu_kms.c and radeon_kms.c, *_driver_open_kms; xe_device.c, xe_file_close and each
        // ioctl: using the node resumes the GPU.
        "pci/node" => {
            gpu.wake(name);
            Ok(Vec::new())
        }
        "pci/interrupts" => line(format_args!("7,{}", gpu.interrupts)),
        "pci/status" => line(if gpu.has_display { "connected" } else { "disconnected" }),
        "pci/enabled" => line(if gpu.has_display { "enabled" } else { "disabled" }),
        "pci/current_link_speed" | "pci/current_link_width" | "pci/max_link_width" => {
            // pci.c, pci_config_pm_runtime_get: configuration space is out of reach in D3cold, so
            // the device is resumed. pci-driver.c: a bridge that leaves D3cold resumes its bus.
            if gpu.board.sleeps_in_d3cold && gpu.is_asleep() {
                gpu.wake(name);
            }
            line(if name.ends_with("speed") { "16.0 GT/s PCIe" } else { "16" })
        }
        _ => fail(libc::EINVAL),
    }
}

/// The lines that drm_file.c, drm_show_fdinfo, puts before the driver's own.
pub fn fdinfo_head(gpu: &Hardware, job: &Job, driver: &str) -> String {
    let client = job.pid;
    let head = format!("pos:\t0\nflags:\t02100002\nmnt_id:\t26\nino:\t{}\n", 500 + gpu.slot);
    let address = gpu.address();
    format!("{head}drm-driver:\t{driver}\ndrm-client-id:\t{client}\ndrm-pdev:\t{address}\n")
}
