//! ECC and retired pages, from the driver's `ras` folder.

use std::io::{BufRead, BufReader, Read};

use crate::{
    gpu::{EccErrors, EccScope, Error, Result, RetiredPage},
    machine::Dir,
    util::text,
};

/// The memory controller's block, and its bit in the feature mask.
const MEMORY_BLOCK: &str = "umc";
const MEMORY_BIT: u64 = 1;
/// Blocks that count errors of links and not of memories.
const LINK_BLOCKS: [&str; 2] = ["xgmi_wafl", "pcie_bif"];

pub fn ecc_enabled(device: &Dir) -> Result<bool> {
    let mask: u64 =
        device.parse("ras/features", |all| text::hex(text::field(all, ':', "feature mask")?))?;
    Ok(mask & MEMORY_BIT != 0)
}

pub fn errors(device: &Dir, scope: EccScope) -> Result<EccErrors> {
    let ras = device.join("ras");
    let files = ras.names()?;
    let mut total: Option<EccErrors> = None;
    for file in &files {
        // Newer Instinct cards name the files `aca_<block>`. A block that has both counts once.
        let aca_only = || {
            file.strip_prefix("aca_").filter(|block| !files.contains(&format!("{block}_err_count")))
        };
        let Some(block) = file.strip_suffix("_err_count").or_else(aca_only) else { continue };
        let counts = match scope {
            _ if LINK_BLOCKS.contains(&block) => false,
            EccScope::Total => true,
            EccScope::Dram => block == MEMORY_BLOCK,
            EccScope::Sram => block != MEMORY_BLOCK,
        };
        if counts {
            // A sum that left out an unreadable block could hide errors, so that is a failure.
            total.get_or_insert_default().add(ras.parse(file, block_errors)?);
        }
    }
    total.ok_or(Error::NotSupported)
}

/// A deferred error (`de`) is data that could not be repaired and was marked as poisoned. It is how
/// MI300 counts nearly all that fails in its memory. Older kernels have no such line.
pub fn block_errors(counts: &str) -> Result<EccErrors> {
    // A count with the top bit set is a register of all ones, or has run backwards.
    let number = |text| text::number::<i64>(text)?.try_into().map_err(|_| Error::NotSupported);
    let count = |key| -> Result<u64> { number(text::field(counts, ':', key)?) };
    let deferred = match text::field(counts, ':', "de") {
        Ok(text) => number(text)?,
        Err(_) => 0,
    };
    Ok(EccErrors { corrected: count("ce")?, uncorrected: count("ue")? + deferred })
}

pub fn retired_pages(device: &Dir) -> Result<Vec<RetiredPage>> {
    const LIMIT: u64 = 4 << 20;
    // The driver gives only whole rows, and a read that has no room for one looks like the end of
    // the file. A buffered reader always asks for a whole buffer.
    let mut rows = BufReader::new(device.open("ras/gpu_vram_bad_pages")?).take(LIMIT);
    let (mut pages, mut row) = (Vec::new(), Vec::new());
    while rows.read_until(b'\n', &mut row)? > 0 {
        if let Ok(text) = &text::clean(&row) {
            pages.push(retired_page(text)?);
        }
        row.clear();
    }
    if rows.limit() == 0 { Err(Error::NotSupported) } else { Ok(pages) }
}

/// A row `0x<page> : 0x<size> : <state>`: R for reserved, P for pending, F for failed to reserve.
pub fn retired_page(row: &str) -> Result<RetiredPage> {
    let cells: Vec<&str> = row.split(':').map(str::trim).collect();
    let [page, size, state] = cells[..] else { return Err(Error::NotSupported) };
    let address = text::hex::<u64>(page)?.checked_mul(text::hex(size)?);
    Ok(RetiredPage { address: address.ok_or(Error::NotSupported)?, pending: state != "R" })
}
