//! The pool that the vendor's runtime allocates from, and how full it is.

use super::{
    AMD,
    adapter::Adapter,
    query::{Query, Statistic},
    reply::{self, SegmentSizes, nonzero},
    transport::Host,
};
use crate::gpu::{Error, Fallback, Memory, Result};

/// What an integrated GPU may borrow from the system.
fn borrowable(gpu: &Adapter, SegmentSizes { shared, .. }: SegmentSizes) -> u64 {
    // HIP on Windows takes a part (clr's `paldevice.cpp`). In WSL2 it takes all, as Intel does.
    match (gpu.identity.pci.vendor_id, gpu.transport.host()) {
        (AMD, Host::Windows) if shared >> 20 > 1536 => shared * 3 / 4,
        (AMD, Host::Windows) => shared / 2,
        _ => shared,
    }
}

pub fn read(gpu: &Adapter) -> Result<Memory> {
    let (sizes, counts) = (gpu.sizes?, gpu.counts?);
    let mut connection = gpu.connect()?;
    let (mut own, mut borrowed, mut has_pool) = (0, 0, false);
    for number in 0..counts.segments {
        let query = Query::Statistics(gpu.luid, Statistic::Segment(number));
        let segment = reply::segment(&connection.ask(query)?)?;
        if segment.is_borrowed {
            // A Radeon has three such segments over the same pages, so a sum would count them again.
            borrowed = segment.resident.max(borrowed);
        } else {
            own += segment.resident;
        }
        has_pool |= segment.limit > 0 && (gpu.identity.is_integrated || !segment.is_borrowed);
    }
    if !has_pool {
        return Err(Error::NotSupported);
    }
    if !gpu.identity.is_integrated {
        return Ok(Memory::new(nonzero(sizes.dedicated_video)?, own));
    }

    // From Windows 11 22H2 on there is an exact figure, which HIP takes too.
    let exact = connection.ask(Query::Statistics(gpu.luid, Statistic::SharedUsage));
    let borrowed = exact.and_then(|it| reply::allocated(&it)).optional()?.unwrap_or(borrowed);
    let set_aside = sizes.dedicated_video + sizes.dedicated_system;
    let memory = Memory::new(nonzero(set_aside + borrowable(gpu, sizes))?, own + borrowed);
    // WSL2 has no such figure: its own `/proc/meminfo` is that of the virtual machine.
    match connection.ask(Query::SystemMemory).and_then(|it| reply::available_memory(&it)) {
        Ok(available) => Ok(memory.limited_to(set_aside.saturating_sub(own) + available)),
        Err(_) => Ok(memory),
    }
}
