//! KFD's folder: amdkfd/kfd_topology.c and kfd_process.c. Reading it wakes nothing.

use std::io;

use crate::{Hardware, Megahertz, Model, Tree, fail, line};

const KFD: &str = "sys/class/kfd/kfd";

fn gpu_id(gpu: &Hardware) -> usize {
    40_000 + gpu.slot
}

/// kfd_topology_update_sysfs: when a GPU comes or goes, all nodes are made anew and numbered on.
pub fn rebuild_topology<'a>(
    tree: &mut Tree,
    generation: u32,
    gpus: impl Iterator<Item = &'a Hardware>,
) {
    let nodes = format!("{KFD}/topology/nodes");
    tree.remove(&nodes);
    tree.folder(&format!("{KFD}/proc"));
    tree.put("dev", "kfd", "");
    tree.put(KFD, "topology/generation_id", generation);
    tree.put(&nodes, "0/gpu_id", 0);
    tree.put(&nodes, "0/properties", "cpu_cores_count 2\nsimd_count 0\nlocation_id 0\ndomain 0");
    for (index, gpu) in gpus.enumerate() {
        let node = format!("{nodes}/{}", index + 1);
        tree.slot = gpu.slot;
        tree.read_only(&node, &["gpu_id", "properties"]);
        let (size, clock) = (gpu.board.memory, Megahertz::spanning(gpu.board.memory_clocks).max);
        let bank = format!("heap_type 1\nsize_in_bytes {size}\nwidth 256\nmem_clk_max {clock}");
        tree.put(&node, "mem_banks/0/properties", bank);
    }
}

pub fn show(gpu: &Hardware, name: &str) -> io::Result<Vec<u8>> {
    if let Some(errno) = gpu.kfd_error {
        return fail(errno);
    }
    if name == "gpu_id" {
        return line(gpu_id(gpu));
    }
    let board = gpu.board;
    let target = match board.model {
        Model::Rx6600 => 100_302,
        Model::Rx6900Xt => 100_300,
        Model::Rx7900Xtx => 110_000,
        Model::Phoenix => 110_003,
        Model::Mi100 => 90_008,
        Model::Mi210 => 90_010,
        _ => 90_402,
    };
    let properties = [
        ("cpu_cores_count", 0),
        ("simd_count", 128),
        ("mem_banks_count", 1),
        ("simd_per_cu", 2),
        ("gfx_target_version", target),
        ("vendor_id", u64::from(board.vendor)),
        ("device_id", u64::from(board.device)),
        ("location_id", (gpu.bus() as u64) << 8),
        ("domain", 0),
        ("drm_render_minor", gpu.render_minor() as u64),
        ("max_engine_clk_fcompute", u64::from(Megahertz::spanning(board.graphics).max)),
        // Doorbell type 2, as on every chip since Vega.
        ("capability", 2 << 12),
        ("unique_id", if board.model == Model::Phoenix { 0 } else { gpu.serial }),
    ];
    line(properties.map(|(key, value)| format!("{key} {value}")).join("\n"))
}

/// Adds a process that has `/dev/kfd` open, and the GPU with it.
pub fn add_process(tree: &mut Tree, gpu: &Hardware, pid: u32) {
    let file = format!("{KFD}/proc/{pid}/vram_{}", gpu_id(gpu));
    tree.live_as(&file, &format!("vram {pid}"), false);
    if !tree.root.join(format!("proc/{pid}/fdinfo/3")).exists() {
        tree.link_text(&format!("proc/{pid}/fd/3"), "/dev/kfd");
        tree.put(&format!("proc/{pid}"), "fdinfo/3", "pos:\t0");
    }
}

pub fn add_queue(tree: &mut Tree, gpu: &Hardware, pid: u32) {
    tree.put(&format!("{KFD}/proc/{pid}/queues/{}", gpu.slot), "gpuid", gpu_id(gpu));
}

pub fn remove_process(tree: &mut Tree, pid: u32) {
    tree.remove(&format!("{KFD}/proc/{pid}"));
}
