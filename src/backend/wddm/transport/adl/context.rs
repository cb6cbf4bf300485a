//! ADL's functions. We have a context of our own, so the host's use of ADL is not disturbed.
#![allow(unsafe_code)]

use std::{
    alloc::{self, Layout},
    ptr,
};

use crate::{
    backend::wddm::{
        query::{Adl, VendorLibrary},
        reply,
        transport::system_library,
    },
    gpu::{Error, Fallback, PciAddress, Result},
    os::library::Library,
};

const ADL_THREADING_LOCKED: i32 = 1;
const ADL_ERR_INVALID_POWER_STATE: i32 = -25;
const ADL_ERR_SERVER_BUSY: i32 = -26;
/// `AdapterInfo`, in 32-bit words: its length, and where its bus, device and function are.
const ROW: usize = 393;
const ADDRESS: std::ops::Range<usize> = 66..69;
/// `ADL_MAX_ADAPTERS`. A card has a row for each output.
const MOST_ROWS: i32 = 250;

pub type Handle = usize;
type Allocate = extern "system" fn(i32) -> *mut u8;
type Create = unsafe extern "C" fn(Allocate, i32, *mut Handle, i32) -> i32;
type Destroy = unsafe extern "C" fn(Handle) -> i32;
type Count = unsafe extern "C" fn(Handle, *mut i32) -> i32;
type List = unsafe extern "C" fn(Handle, *mut [i32; ROW], i32) -> i32;
type Get = unsafe extern "C" fn(Handle, i32, *mut u32) -> i32;
type GetOfKind = unsafe extern "C" fn(Handle, i32, u32, *mut u32) -> i32;

pub struct Context {
    library: &'static Library,
    pub handle: Handle,
    rows: Vec<[i32; ROW]>,
}

/// ADL wants an allocator for results that the caller frees. We make no call that has such a result.
extern "system" fn allocate(size: i32) -> *mut u8 {
    match Layout::from_size_align(size.max(1) as usize, 16) {
        // SAFETY: the size is not zero.
        Ok(layout) => unsafe { alloc::alloc_zeroed(layout) },
        Err(_) => ptr::null_mut(),
    }
}

pub fn check(status: i32) -> Result<()> {
    match status {
        0.. => Ok(()),
        ADL_ERR_INVALID_POWER_STATE | ADL_ERR_SERVER_BUSY => Err(Error::Unavailable),
        _ => Err(Error::NotSupported),
    }
}

impl Context {
    pub fn create() -> Result<Self> {
        let library = system_library(VendorLibrary::Adl.file())?;
        let (mut handle, mut count) = (0, 0);
        // SAFETY: the types are those of ADL's reference, and `rows` has the size that is given.
        unsafe {
            let create: Create =
                library.function("ADL2_Main_ControlX2_Create").ok_or(Error::NotSupported)?;
            // 1 asks for the adapters that are present, not all that ever were.
            check(create(allocate, 1, &mut handle, ADL_THREADING_LOCKED))?;
            let mut context = Self { library, handle, rows: Vec::new() };
            let count_rows: Count = context.function("ADL2_Adapter_NumberOfAdapters_Get")?;
            let list: List = context.function("ADL2_Adapter_AdapterInfo_Get")?;
            check(count_rows(handle, &mut count))?;
            if !(1..=MOST_ROWS).contains(&count) {
                return Err(Error::NotSupported);
            }
            context.rows = vec![[0; ROW]; count as usize];
            let size = size_of_val(&*context.rows) as i32;
            check(list(handle, context.rows.as_mut_ptr(), size))?;
            Ok(context)
        }
    }

    /// # Safety
    /// `F` must be the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: by the caller's promise. The library is never unloaded.
        unsafe { self.library.function(name) }.ok_or(Error::NotSupported)
    }

    /// The first answer for any of a card's rows. Some drivers answer for only one of them.
    pub fn on_any_row<T>(&self, card: PciAddress, ask: impl Fn(i32) -> Result<T>) -> Result<T> {
        // Only the address tells: the vendor's id is in decimal, and has been seen negative.
        let address = [card.bus, card.device, card.function].map(i32::from);
        let mut result = Err(Error::NotSupported);
        for row in self.rows.iter().filter(|row| row[ADDRESS] == address) {
            result = result.or_try(|| ask(row[1]));
        }
        result
    }

    /// What a call that needs no log fills in.
    pub fn get(&self, row: i32, call: Adl) -> Result<Vec<u8>> {
        // Each with its argument after the row, and its structure's size and first words.
        let (name, kind, size, start): (_, _, usize, &[u32]) = match call {
            Adl::SampledLog => return Err(Error::NotSupported),
            Adl::LogSnapshot => ("ADL2_New_QueryPMLogData_Get", None, reply::LOG_SNAPSHOT, &[]),
            Adl::SensorRanges => ("ADL2_Adapter_PMLog_SensorLimits_Get", None, 2048, &[]),
            Adl::Activity => ("ADL2_Overdrive5_CurrentActivity_Get", None, 40, &[40]),
            Adl::Fan(unit) => ("ADL2_Overdrive5_FanSpeed_Get", Some(0), 16, &[16, unit]),
            Adl::Power => ("ADL2_Overdrive6_CurrentPower_Get", Some(0), 4, &[]),
            Adl::Temperature(sensor) => ("ADL2_OverdriveN_Temperature_Get", Some(sensor), 4, &[]),
        };
        let mut words = start.to_vec();
        words.resize(size / 4, 0);
        let output = words.as_mut_ptr();
        // SAFETY: the context is live, and the types and sizes are those of ADL's reference.
        check(unsafe {
            match kind {
                None => self.function::<Get>(name)?(self.handle, row, output),
                Some(kind) => self.function::<GetOfKind>(name)?(self.handle, row, kind, output),
            }
        })?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: that is the function's type, and the context is not used again.
        unsafe {
            if let Ok(destroy) = self.function::<Destroy>("ADL2_Main_Control_Destroy") {
                destroy(self.handle);
            }
        }
    }
}
