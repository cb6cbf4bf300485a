//! The PCI Express link: its speed and width, and its replays.

use super::{
    AmdGpu,
    metrics::{self, Field},
};
use crate::{
    gpu::{Error, Fallback, Link, PcieLink, Result},
    machine::pci,
    util::text,
};

pub(super) fn link(gpu: &AmdGpu, link: Link) -> Result<PcieLink> {
    gpu.card.pci.link(link).or_try(|| match link {
        Link::Current => metrics::read(gpu.dir(), |table| table.link()).or_try(|| {
            // RDNA 3 can star every level.
            match &levels(gpu, |row| row.contains('*'))?[..] {
                [first, others @ ..] if others.iter().all(|other| other == first) => Ok(*first),
                _ => Err(Error::NotSupported),
            }
        }),
        // The driver cuts its levels down to what card and slot can both do.
        Link::Max => {
            let levels = levels(gpu, |_| true)?.into_iter();
            levels.max_by_key(|level| (level.generation, level.width)).ok_or(Error::NotSupported)
        }
        Link::CardMax | Link::SlotMax => Err(Error::NotSupported),
    })
}

/// The rows of `pp_dpm_pcie` that are `wanted`.
fn levels(gpu: &AmdGpu, wanted: fn(&str) -> bool) -> Result<Vec<PcieLink>> {
    gpu.dir().parse("pp_dpm_pcie", |table| {
        let rows = text::pairs(table, ':').filter(|(_, row)| wanted(row));
        Ok(rows.filter_map(|(_, row)| level(row).ok()).collect())
    })
}

/// A row such as `8.0GT/s, x16 619Mhz *`.
fn level(row: &str) -> Result<PcieLink> {
    let width = row.split_whitespace().find_map(|word| word.strip_prefix('x'));
    PcieLink::from_rate(pci::megatransfers(row)?, text::number(width.ok_or(Error::NotSupported)?)?)
}

/// RDNA's file is a stub that always says 0 (`amdgpu_nbio.c`, `soc24.c`), and an APU has no link.
pub(super) fn counts_replays(gpu: &AmdGpu) -> bool {
    let generation = match gpu.gfx_target() {
        0 => gpu.dir().number("ip_discovery/die/0/GC/0/major").unwrap_or(0),
        target => target / 10_000,
    };
    gpu.is_instinct() || generation < 10 && !gpu.is_apu()
}

pub(super) fn replays(gpu: &AmdGpu) -> Result<u64> {
    if !counts_replays(gpu) {
        return Err(Error::NotSupported);
    }
    // It adds two 32-bit registers, which read as all ones where they cannot be reached.
    let from_file = || match gpu.dir().number("pcie_replay_count")? {
        count if count < u64::from(u32::MAX) => Ok(count),
        _ => Err(Error::NotSupported),
    };
    let from_firmware = || match metrics::read(gpu.dir(), |table| table.get(Field::LinkReplays))? {
        count if count < u64::from(u32::MAX) => Ok(count),
        _ => Err(Error::NotSupported),
    };
    // A virtual function has no such registers, though older kernels give it the file.
    if gpu.is_virtual_function() { from_firmware() } else { from_file().or_try(from_firmware) }
}
