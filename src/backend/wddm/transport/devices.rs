//! Windows's device tree, through `cfgmgr32.dll`. It knows power states, monitors and PCI Express links.
#![allow(unsafe_code)]

use once_cell::race::OnceBox;

use super::{system_library, wide};
use crate::{
    backend::wddm::{query::Property, reply},
    gpu::{Error, PciAddress, Result},
    util::ForkLocal,
};

const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";
/// `CM_GETIDLIST_FILTER_PRESENT` and `CM_GETIDLIST_FILTER_CLASS`.
const PRESENT_OF_CLASS: u32 = 0x100 | 0x200;
const CR_NO_SUCH_VALUE: u32 = 0x25;

/// `DEVINST`.
type Device = u32;

/// `DEVPROPKEY`.
#[repr(C)]
struct Key(u32, u16, u16, [u8; 8], u32);

struct Cfgmgr {
    list: unsafe extern "system" fn(*const u16, *mut u16, u32, u32) -> u32,
    locate: unsafe extern "system" fn(*mut Device, *const u16, u32) -> u32,
    parent: unsafe extern "system" fn(*mut Device, Device, u32) -> u32,
    property:
        unsafe extern "system" fn(Device, *const Key, *mut u32, *mut u8, *mut u32, u32) -> u32,
    /// The GPUs that have been found.
    known: ForkLocal<Vec<(PciAddress, Device)>>,
}

fn check(status: u32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::NotSupported) }
}

/// A property of the GPU at `address`, or of the bridge `level` levels above it.
pub fn read(address: PciAddress, level: u32, property: Property) -> Result<Vec<u8>> {
    static LOADED: OnceBox<Option<Cfgmgr>> = OnceBox::new();
    let tree = LOADED.get_or_init(|| Box::new(Cfgmgr::load()));
    let tree = tree.as_ref().ok_or(Error::NotSupported)?;
    let mut device = tree.gpu_at(address)?;
    for _ in 0..level {
        let child = device;
        // SAFETY: one handle is written.
        check(unsafe { (tree.parent)(&mut device, child, 0) })?;
    }
    tree.property(device, property)
}

impl Cfgmgr {
    fn load() -> Option<Self> {
        let library = system_library("cfgmgr32.dll").ok()?;
        // SAFETY: the types are those of `cfgmgr32.h`.
        unsafe {
            Some(Self {
                list: library.function("CM_Get_Device_ID_ListW")?,
                locate: library.function("CM_Locate_DevNodeW")?,
                parent: library.function("CM_Get_Parent")?,
                property: library.function("CM_Get_DevNode_PropertyW")?,
                known: ForkLocal::new(),
            })
        }
    }

    fn gpu_at(&self, address: PciAddress) -> Result<Device> {
        let known = self.known.lock().iter().find(|(at, _)| *at == address).copied();
        if let Some((_, device)) = known {
            return Ok(device);
        }
        // Room for 64 ids of the greatest length. The last unit stays zero.
        let mut ids = vec![0; 64 * 200 + 1];
        let (class, room) = (wide(DISPLAY_CLASS), ids.len() as u32 - 1);
        // SAFETY: the class ends in a zero, and `ids` has that room.
        check(unsafe { (self.list)(class.as_ptr(), ids.as_mut_ptr(), room, PRESENT_OF_CLASS) })?;
        let place = u32::from(address.device) << 16 | u32::from(address.function);
        let ids = ids.split_inclusive(|&unit| unit == 0);
        for id in ids.filter(|id| id.starts_with(&br"PCI\".map(u16::from))) {
            let mut device = 0;
            // SAFETY: the id ends in a zero, and one handle is written.
            let is_found = unsafe { (self.locate)(&mut device, id.as_ptr(), 0) } == 0;
            let number = |property| reply::u32_at(&self.property(device, property)?, 0);
            if is_found
                && number(Property::BUS_NUMBER) == Ok(address.bus.into())
                && number(Property::ADDRESS) == Ok(place)
            {
                self.known.lock().push((address, device));
                return Ok(device);
            }
        }
        Err(Error::NotSupported)
    }

    fn property(&self, device: Device, Property(guid, number): Property) -> Result<Vec<u8>> {
        let tail = (guid as u64).to_be_bytes();
        let key = Key((guid >> 96) as u32, (guid >> 80) as u16, (guid >> 64) as u16, tail, number);
        let mut value = vec![0; 4096];
        let (mut kind, mut size) = (0, value.len() as u32);
        // SAFETY: `value` has `size` bytes.
        let status =
            unsafe { (self.property)(device, &key, &mut kind, value.as_mut_ptr(), &mut size, 0) };
        if status == CR_NO_SUCH_VALUE {
            return Ok(Vec::new());
        }
        check(status)?;
        value.truncate(size as usize);
        Ok(value)
    }
}
