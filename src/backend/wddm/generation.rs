//! A Radeon's generation, by its PCI id. Only past ones are listed, so a new chip counts as the latest.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    /// And all before it.
    Polaris,
    /// The RX Vega cards.
    Vega,
    /// From the Radeon VII and the first Ryzens to RDNA 2.
    Rdna2,
    /// And all after it.
    Rdna3,
}

impl Generation {
    pub fn of(device_id: u16) -> Self {
        match device_id {
            0x6860..=0x687f | 0x69a0..=0x69af => Self::Vega,
            0x66a0..=0x66af | 0x7310..=0x743f => Self::Rdna2,
            // Raven, Renoir, Van Gogh, Rembrandt, Mendocino and the desktop Ryzens.
            0x15d8 | 0x15dd | 0x15e7 | 0x1636 | 0x1638 | 0x164c | 0x1435 | 0x163f | 0x164d
            | 0x1681 | 0x1506 | 0x164e | 0x13c0 => Self::Rdna2,
            0x1304..=0x131d | 0x6600..=0x730f | 0x9800..=0x98ff => Self::Polaris,
            _ => Self::Rdna3,
        }
    }
}

/// Whether an APU is Strix or later. Earlier firmware's graphics power has the CPU in it, or is 0.
pub fn measures_graphics_apart(device_id: u16) -> bool {
    let is_phoenix = matches!(device_id, 0x15bf | 0x15c8 | 0x1900 | 0x1901);
    Generation::of(device_id) == Generation::Rdna3 && !is_phoenix
}
