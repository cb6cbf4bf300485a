//! AMD's Display Library. We have a context of our own, so the host's use of ADL is not disturbed.
#![allow(unsafe_code)]

use std::{
    alloc::{self, Layout},
    ptr,
};

use once_cell::race::OnceBox;

use super::{start_once, system_library};
use crate::{
    backend::wddm::query::VendorLibrary,
    gpu::{Error, PciAddress, Result},
};

const ADL_THREADING_LOCKED: i32 = 1;
const ADL_ERR_INVALID_POWER_STATE: i32 = -25;
const ADL_ERR_SERVER_BUSY: i32 = -26;
/// `AdapterInfo`, in 32-bit words: its length, and where its bus, device and function are.
const ROW: usize = 393;
const ADDRESS: std::ops::Range<usize> = 66..69;
/// `ADL_MAX_ADAPTERS`. A card has a row for each output.
const MOST_ROWS: i32 = 250;

type Context = usize;
type Allocate = extern "system" fn(i32) -> *mut u8;
type Create = unsafe extern "C" fn(Allocate, i32, *mut Context, i32) -> i32;
type Count = unsafe extern "C" fn(Context, *mut i32) -> i32;
type List = unsafe extern "C" fn(Context, *mut [i32; ROW], i32) -> i32;

struct Adl {
    context: Context,
    rows: Vec<[i32; ROW]>,
    pm_log: unsafe extern "C" fn(Context, i32, *mut [i32; 513]) -> i32,
}

/// ADL wants an allocator for results that the caller frees. We make no call that has such a result.
extern "system" fn allocate(size: i32) -> *mut u8 {
    match Layout::from_size_align(size.max(1) as usize, 16) {
        // SAFETY: the size is not zero.
        Ok(layout) => unsafe { alloc::alloc_zeroed(layout) },
        Err(_) => ptr::null_mut(),
    }
}

impl Adl {
    fn start() -> Option<Self> {
        let library = system_library(VendorLibrary::Adl.file()).ok()?;
        let (mut context, mut count) = (0, 0);
        // SAFETY: the types are those of ADL's reference, and `rows` has the size that is given.
        unsafe {
            let create: Create = library.function("ADL2_Main_ControlX2_Create")?;
            let count_rows: Count = library.function("ADL2_Adapter_NumberOfAdapters_Get")?;
            let list: List = library.function("ADL2_Adapter_AdapterInfo_Get")?;
            let pm_log = library.function("ADL2_New_QueryPMLogData_Get")?;
            // 1 asks for the adapters that are present, not all that ever were.
            if create(allocate, 1, &mut context, ADL_THREADING_LOCKED) < 0
                || count_rows(context, &mut count) < 0
                || !(1..=MOST_ROWS).contains(&count)
            {
                return None;
            }
            let mut rows = vec![[0; ROW]; count as usize];
            if list(context, rows.as_mut_ptr(), size_of_val(&*rows) as i32) < 0 {
                return None;
            }
            Some(Self { context, rows, pm_log })
        }
    }
}

pub fn pm_log(address: PciAddress) -> Result<Vec<u8>> {
    static ADL: OnceBox<Option<Adl>> = OnceBox::new();
    let adl = start_once(&ADL, Adl::start)?;
    // Only the address tells: the vendor's id is in decimal, and has been seen negative.
    let address = [address.bus, address.device, address.function].map(i32::from);
    let row = adl.rows.iter().find(|row| row[ADDRESS] == address).ok_or(Error::NotSupported)?;
    let mut log = [0; 513];
    // SAFETY: the context is live, and `log` has the size of `ADLPMLogDataOutput`.
    match unsafe { (adl.pm_log)(adl.context, row[1], &mut log) } {
        0.. => Ok(log.into_iter().flat_map(i32::to_le_bytes).collect()),
        ADL_ERR_INVALID_POWER_STATE | ADL_ERR_SERVER_BUSY => Err(Error::Unavailable),
        _ => Err(Error::NotSupported),
    }
}
