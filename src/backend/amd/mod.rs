//! What AMD's back ends share: facts about the vendor's products and its runtime. It is no back
//! end itself.

pub mod limits;
pub mod names;
pub mod uuid;
pub mod visibility;

pub fn has_two_dies(device_id: u16) -> bool {
    matches!(device_id, 0x7408 | 0x740c)
}

/// AMD numbers its APUs apart from its cards, which have ids from 0x6600 to 0x7fff.
pub fn is_apu_id(device_id: u16) -> bool {
    matches!(device_id, 0x1100..=0x1fff | 0x9800..=0x98ff)
}
