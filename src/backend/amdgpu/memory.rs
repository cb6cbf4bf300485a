//! The memory pool that HIP allocates from.

use super::{AmdGpu, processes};
use crate::{
    gpu::{Error, Fallback, Memory, Result},
    machine::{remember, system_memory::SystemMemory},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Vram,
    /// System memory mapped for the GPU, which recent kernels give an APU's compute programs.
    Gtt,
    /// System memory on an MI300A, whose `mem_info_vram` files are missing or read 0.
    Unified,
}

/// Which memory is the pool, and how large. It is fixed until the driver is reloaded.
#[derive(Clone, Copy)]
pub struct Layout {
    pub region: Region,
    total: u64,
    /// The most that the region's "used" file can truthfully say.
    capacity: u64,
    /// Whether a process's buffers in the carve-out and in GTT both count: on an APU they are the
    /// same memory chips.
    pub is_apu: bool,
    /// The most that one process can hold.
    pub most_held: u64,
}

fn size(gpu: &AmdGpu, file: &str) -> Result<u64> {
    // Nothing has a petabyte, so a larger value is a field of all ones or garbage.
    gpu.dir()
        .number(file)
        .and_then(|bytes: u64| if bytes < 1 << 50 { Ok(bytes) } else { Err(Error::NotSupported) })
}

fn total(gpu: &AmdGpu, file: &str) -> Result<Option<u64>> {
    Ok(size(gpu, file).optional()?.filter(|&bytes| bytes > 0))
}

pub fn layout(gpu: &AmdGpu) -> Result<Layout> {
    remember(&gpu.layout, || {
        let vram = total(gpu, "mem_info_vram_total")?;
        let pool = gpu.pool().optional()?.map(|pool| pool.bytes).filter(|&bytes| bytes < 1 << 50);
        let pool = pool.or(vram).ok_or(Error::NotSupported)?;
        let gtt = total(gpu, "mem_info_gtt_total")?;
        let region = match vram {
            None if gpu.is_instinct() && !gpu.dir().has("mem_info_vram_used") => Region::Unified,
            None if gpu.is_instinct() && size(gpu, "mem_info_vram_total") == Ok(0) => {
                Region::Unified
            }
            // On an MI300 KFD's pool is a share of a memory partition, less a little that is reserved.
            _ if gpu.is_partition() || gpu.is_instinct() || vram == Some(pool) => Region::Vram,
            _ if gtt == Some(pool) => Region::Gtt,
            // KFD gives the exact size of VRAM when that is the pool. Any other size is TTM's limit
            // on system memory, which `amdgpu.gttsize` parts from the GTT file.
            Some(vram) if gpu.is_apu() || vram.abs_diff(pool) > vram / 128 => Region::Gtt,
            _ => Region::Vram,
        };
        let (vram, gtt) = (vram.unwrap_or(0), gtt.unwrap_or(0));
        let capacity = pool.max(if region == Region::Vram { vram } else { gtt });
        let is_apu = region != Region::Vram || gpu.is_apu();
        let most_held = if is_apu { capacity.max(gtt) + vram } else { capacity };
        Ok(Layout { region, total: pool, capacity, is_apu, most_held })
    })
}

/// The bytes of the pool that are in use.
pub fn used(gpu: &AmdGpu, layout: Layout) -> Result<u64> {
    let used = match layout.region {
        Region::Gtt => size(gpu, "mem_info_gtt_used")?,
        Region::Vram if !gpu.is_partition() => size(gpu, "mem_info_vram_used")?,
        Region::Vram | Region::Unified => processes::compute_memory(gpu, layout)?,
    };
    if used > layout.capacity { Err(Error::NotSupported) } else { Ok(used) }
}

pub fn pool(gpu: &AmdGpu) -> Result<Memory> {
    let layout = layout(gpu)?;
    let used = used(gpu, layout)?;
    if layout.region != Region::Vram
        && let Some(system) = SystemMemory::read(&gpu.platform.root).optional()?
    {
        return Ok(system.pool(layout.total, used));
    }
    Ok(Memory::new(layout.total, used))
}

/// The part of VRAM that the CPU can address.
pub fn visible(gpu: &AmdGpu) -> Result<Memory> {
    let total = total(gpu, "mem_info_vis_vram_total")?.ok_or(Error::NotSupported)?;
    let used = size(gpu, "mem_info_vis_vram_used")?;
    if used > total { Err(Error::NotSupported) } else { Ok(Memory::new(total, used)) }
}
