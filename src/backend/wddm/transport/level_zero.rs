//! Level Zero's Sysman. `zesInit` starts it apart from the Level Zero that the host computes with.
#![allow(unsafe_code)]

use std::{env, ptr};

use super::{started::Started, system_library};
use crate::{
    backend::wddm::{
        query::{Sysman, VendorLibrary},
        reply,
    },
    gpu::{Error, PciAddress, Result},
    os::library::Library,
};

const ZE_RESULT_ERROR_DEVICE_LOST: u32 = 0x7000_0001;
const ZES_STRUCTURE_TYPE_PCI_PROPERTIES: u64 = 0x2;
const ZES_STRUCTURE_TYPE_TEMP_PROPERTIES: u64 = 0x14;
const MOST_HANDLES: usize = 64;

type Handle = usize;
/// More than the largest structure that is read, `zes_pci_properties_t`.
type Output = [u64; 8];

static SYSMAN: Started<LevelZero> = Started::new();

struct LevelZero {
    library: &'static Library,
    devices: Vec<Device>,
}

struct Device {
    /// Bus, device and function.
    address: [u32; 3],
    power: Option<Handle>,
    memory: Option<Handle>,
    /// Each sensor's `zes_temp_sensors_t`, and its handle.
    sensors: Vec<(u32, Handle)>,
}

fn check(status: u32) -> Result<()> {
    match status {
        0 => Ok(()),
        ZE_RESULT_ERROR_DEVICE_LOST => Err(Error::Lost),
        _ => Err(Error::NotSupported),
    }
}

fn bytes(output: Output) -> Vec<u8> {
    output.into_iter().flat_map(u64::to_le_bytes).collect()
}

/// The handles that a function gives when it is asked first for their number and then for them.
fn handles(list: impl Fn(&mut u32, *mut Handle) -> u32) -> Vec<Handle> {
    let mut count = 0;
    if list(&mut count, ptr::null_mut()) != 0 {
        return Vec::new();
    }
    let mut handles = vec![0; MOST_HANDLES.min(count as usize)];
    count = handles.len() as u32;
    if count == 0 || list(&mut count, handles.as_mut_ptr()) != 0 {
        return Vec::new();
    }
    handles.retain(|&handle| handle != 0);
    handles
}

impl LevelZero {
    fn start() -> Result<Self> {
        if is_left_to_host() {
            return Err(Error::NotSupported);
        }
        let library = system_library(VendorLibrary::LevelZero.file())?;
        let mut sysman = Self { library, devices: Vec::new() };
        // SAFETY: the names and types are those of `zes_api.h`, and each handle is the one that its
        // function takes.
        unsafe {
            let init: unsafe extern "C" fn(u32) -> u32 =
                library.function("zesInit").ok_or(Error::NotSupported)?;
            let drivers: unsafe extern "C" fn(*mut u32, *mut Handle) -> u32 =
                library.function("zesDriverGet").ok_or(Error::NotSupported)?;
            check(init(0))?;
            for driver in handles(|count, list| drivers(count, list)) {
                for device in sysman.children("zesDeviceGet", driver) {
                    sysman.devices.extend(sysman.describe(device));
                }
            }
        }
        if sysman.devices.is_empty() { Err(Error::NotSupported) } else { Ok(sysman) }
    }

    /// # Safety
    /// `device` must be a `zes_device_handle_t`.
    unsafe fn describe(&self, device: Handle) -> Result<Device> {
        // SAFETY: as in `start`.
        unsafe {
            let pci =
                self.get("zesDevicePciGetProperties", device, ZES_STRUCTURE_TYPE_PCI_PROPERTIES)?;
            let mut sensors = Vec::new();
            for sensor in self.children("zesDeviceEnumTemperatureSensors", device) {
                let kind = ZES_STRUCTURE_TYPE_TEMP_PROPERTIES;
                if let Ok(properties) = self.get("zesTemperatureGetProperties", sensor, kind) {
                    sensors.push((reply::u32_at(&properties, 16)?, sensor));
                }
            }
            // The whole card's domain, where it has one beside the chip's.
            let card = self.get("zesDeviceGetCardPowerDomain", device, 0);
            let card = card.and_then(|card| reply::nonzero(reply::u64_at(&card, 0)? as Handle));
            let domains = self.children("zesDeviceEnumPowerDomains", device);
            let word = |offset| reply::u32_at(&pci, offset);
            Ok(Device {
                address: [word(20)?, word(24)?, word(28)?],
                power: card.ok().or(domains.first().copied()),
                memory: self.children("zesDeviceEnumMemoryModules", device).first().copied(),
                sensors,
            })
        }
    }

    /// # Safety
    /// The function must take this handle, a count and an array of handles.
    unsafe fn children(&self, function: &str, parent: Handle) -> Vec<Handle> {
        type List = unsafe extern "C" fn(Handle, *mut u32, *mut Handle) -> u32;
        // SAFETY: by the caller's promise.
        unsafe {
            let Some(list) = self.library.function::<List>(function) else { return Vec::new() };
            handles(|count, children| list(parent, count, children))
        }
    }

    /// Has a function fill a structure whose `stype`, if it has one, is `kind`.
    ///
    /// # Safety
    /// The function must take this handle and a structure that fits [`Output`].
    unsafe fn get(&self, function: &str, handle: Handle, kind: u64) -> Result<Vec<u8>> {
        type Get = unsafe extern "C" fn(Handle, *mut Output) -> u32;
        let mut output = [kind, 0, 0, 0, 0, 0, 0, 0];
        // SAFETY: by the caller's promise.
        unsafe {
            let get: Get = self.library.function(function).ok_or(Error::NotSupported)?;
            check(get(handle, &mut output))?;
        }
        Ok(bytes(output))
    }

    fn read(&self, device: &Device, reading: Sysman) -> Result<Vec<u8>> {
        type Limits = unsafe extern "C" fn(Handle, *mut Output, *mut u8, *mut u8) -> u32;
        let power = device.power.ok_or(Error::NotSupported);
        // SAFETY: as in `start`. The burst and peak limits may be null.
        unsafe {
            match reading {
                Sysman::Energy => self.get("zesPowerGetEnergyCounter", power?, 0),
                Sysman::PowerLimit => {
                    let limits: Limits =
                        self.library.function("zesPowerGetLimits").ok_or(Error::NotSupported)?;
                    let mut sustained = Output::default();
                    check(limits(power?, &mut sustained, ptr::null_mut(), ptr::null_mut()))?;
                    Ok(bytes(sustained))
                }
                Sysman::Temperature(wanted) => {
                    let sensor = device.sensors.iter().find(|(kind, _)| *kind == wanted);
                    self.get("zesTemperatureGetState", sensor.ok_or(Error::NotSupported)?.1, 0)
                }
                Sysman::Bandwidth => {
                    self.get("zesMemoryGetBandwidth", device.memory.ok_or(Error::NotSupported)?, 0)
                }
            }
        }
    }
}

/// Whether the process asks for the older Sysman, which `zeInit` starts. A process can have only one
/// kind (compute-runtime's `SYSMAN.md`), and `zesInit` would take that one away.
pub fn is_left_to_host() -> bool {
    env::var("ZES_ENABLE_SYSMAN")
        .is_ok_and(|value| value.trim().parse().is_ok_and(|on: i64| on != 0))
}

pub fn read(address: PciAddress, reading: Sysman) -> Result<Vec<u8>> {
    let address = [address.bus, address.device, address.function].map(u32::from);
    SYSMAN.with(LevelZero::start, |sysman| {
        let device = sysman.devices.iter().find(|device| device.address == address);
        sysman.read(device.ok_or(Error::NotSupported)?, reading)
    })
}

pub fn release() {
    SYSMAN.reset();
}
