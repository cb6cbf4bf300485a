//! What AMD's back ends share: facts about the vendor's products and its runtime. It is no back
//! end itself.

pub mod limits;
pub mod names;
pub mod uuid;
pub mod visibility;

pub fn has_two_dies(device_id: u16) -> bool {
    matches!(device_id, 0x7408 | 0x740c)
}
