//! Product names from the system's `pci.ids`.

use super::Dir;
use crate::util::text;

pub const PLACES: [&str; 4] = [
    "usr/share/misc/pci.ids",
    "usr/share/hwdata/pci.ids",
    "usr/share/pci.ids",
    "var/lib/pciutils/pci.ids",
];

/// The product in the first `pci.ids` that knows the device, without the vendor's name.
pub fn product(root: &Dir, vendor: u16, device: u16) -> Option<String> {
    PLACES.iter().find_map(|place| {
        look_up(&text::clean(&root.whole(place, 16 << 20).ok()?).ok()?, vendor, device)
    })
}

/// Entries read `Navi 31 [Radeon RX 7900 XT]`: the chip, then in brackets what it is sold as.
pub fn look_up(table: &str, vendor: u16, device: u16) -> Option<String> {
    fn entry(line: &str, id: u16) -> Option<&str> {
        let (digits, name) = line.split_at_checked(4)?;
        if !digits.starts_with('\t') && text::hex(digits) == Ok(id) {
            Some(name.trim())
        } else {
            None
        }
    }
    let mut lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.find_map(|line| entry(line, vendor))?;
    let name =
        lines.map_while(|line| line.strip_prefix('\t')).find_map(|line| entry(line, device))?;
    let bracketed = name.split_once('[').and_then(|(_, rest)| rest.rsplit_once(']'));
    let product = bracketed.map_or(name, |(product, _)| product);
    if product.is_empty() { None } else { Some(product.to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bracketed_product_of_the_right_vendor() {
        let table = "1001  Other\n\t744c  Wrong\n1002  AMD\n# note\n\t15bf  Phoenix1\n\t\t744c 0001  Board\n\
                     \t744c  Navi 31 [Radeon RX 7900]\n1003  Next\n\t75a3  Wrong\n";
        assert_eq!(look_up(table, 0x1002, 0x744c).as_deref(), Some("Radeon RX 7900"));
        assert_eq!(look_up(table, 0x1002, 0x15bf).as_deref(), Some("Phoenix1"));
        assert_eq!(look_up(table, 0x1002, 0x75a3), None);
    }
}
