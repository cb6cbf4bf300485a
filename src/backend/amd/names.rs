//! AMD's product names, from libdrm's `amdgpu.ids`. They are the names that HIP and ZLUDA report.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{
    gpu::PciInfo,
    machine::{Dir, pci::PciDevice, pci_ids},
    os::process,
    util::text,
};

/// The folders in which libdrm looks for the table first, from 2.4.130 on.
pub const TABLE_PATHS: &str = "AMDGPU_ASIC_ID_TABLE_PATHS";
const TABLE: &str = "amdgpu.ids";

/// AMD's own packages come first: they are newer than a distribution's.
pub const FOLDERS: [&str; 3] =
    ["opt/amdgpu/share/libdrm", "usr/local/share/libdrm", "usr/share/libdrm"];

/// For containers, which often have no table, and for systems whose table is older than the card.
const EMBEDDED: &str = include_str!("names.txt");

/// The GPUs in desktop Ryzens (Raphael, Granite Ridge), which the table lacks. AMD gives them no
/// model number.
const DESKTOP_RYZENS: [u16; 2] = [0x164e, 0x13c0];

/// The name of an AMD GPU, from the first source that has one. `chip` is its gfx target, and
/// `hip` the library of the process's HIP.
pub fn name(
    root: &Dir,
    device: &PciDevice,
    pci: &PciInfo,
    chip: Option<&str>,
    hip: Option<&Path>,
) -> String {
    let revision = device.dir.hex("revision").ok();
    if let Some(name) = revision.and_then(|revision| in_tables(root, hip, pci.device_id, revision))
    {
        return name;
    }
    if DESKTOP_RYZENS.contains(&pci.device_id) {
        return "AMD Radeon Graphics".into();
    }
    if let Some(name) = device.dir.text("product_name").ok().as_deref().and_then(printable) {
        return name;
    }
    let product = pci_ids::product(root, pci.vendor_id, pci.device_id);
    match (product.as_deref().and_then(printable), chip) {
        (Some(product), _) => format!("AMD {product}"),
        // What AMD and HIP call every APU that has no model number, as in Ryzen 4000 and 5000.
        (None, _) if super::is_apu_id(pci.device_id) => "AMD Radeon Graphics".into(),
        (None, Some(chip)) => format!("AMD GPU 0x{:04x} ({chip})", pci.device_id),
        (None, None) => format!("AMD GPU 0x{:04x}", pci.device_id),
    }
}

fn in_tables(root: &Dir, hip: Option<&Path>, device: u16, revision: u8) -> Option<String> {
    let in_folder = |folder: Dir| {
        let table = folder.whole(TABLE, 4 << 20).ok()?;
        look_up(&text::clean(&table).ok()?, device, revision)
    };
    // A HIP from conda brings its own libdrm, whose table may spell a name otherwise.
    let beside_hip = hip.and_then(|library| library.ancestors().nth(2));
    let beside_hip = beside_hip.map(|prefix| Dir::new(prefix.join("share/libdrm")));
    let of_process = chosen_folder().into_iter().chain(beside_hip);
    let mut folders = of_process.chain(FOLDERS.map(|folder| root.join(folder)));
    folders.find_map(in_folder).or_else(|| look_up(EMBEDDED, device, revision))
}

/// The first folder of the variable that has a table. It is the process's, so not under the root.
fn chosen_folder() -> Option<Dir> {
    if process::is_privileged() {
        return None;
    }
    let folders = env::var_os(TABLE_PATHS)?;
    let has_table =
        |folder: &PathBuf| !folder.as_os_str().is_empty() && folder.join(TABLE).is_file();
    env::split_paths(&folders).find(has_table).map(Dir::new)
}

fn printable(name: &str) -> Option<String> {
    if name.contains(char::is_alphanumeric) { Some(name.trim().to_owned()) } else { None }
}

/// Rows are a device id and a revision in hex, then the name, separated by commas.
pub fn look_up(table: &str, device: u16, revision: u8) -> Option<String> {
    table.lines().find_map(|line| {
        let mut fields = line.splitn(3, ',');
        if text::hex(fields.next()?) != Ok(device) || text::hex(fields.next()?) != Ok(revision) {
            return None;
        }
        printable(fields.next()?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_revision_tells_models_of_one_chip_apart() {
        assert_eq!(look_up(EMBEDDED, 0x744c, 0xc8).as_deref(), Some("AMD Radeon RX 7900 XTX"));
        assert_eq!(look_up(EMBEDDED, 0x744c, 0xcc).as_deref(), Some("AMD Radeon RX 7900 XT"));
        assert_eq!(look_up(EMBEDDED, 0x744c, 0x7f), None);
    }
}
