//! Windows's performance counters, through `pdh.dll`. Unlike D3DKMT, they tell of any user's processes.
#![allow(unsafe_code)]

use std::{ptr, slice};

use once_cell::race::OnceBox;

use super::{system_library, wide};
use crate::{
    backend::wddm::{query::Counter, reply},
    gpu::{Error, Result},
    util::ForkLocal,
};

const PDH_CSTATUS_NEW_DATA: u32 = 1;
const PDH_CSTATUS_NO_INSTANCE: u32 = 0x8000_07d1;
const PDH_MORE_DATA: u32 = 0x8000_07d2;
const PDH_NO_DATA: u32 = 0x8000_07d5;
const MOST_BYTES: u32 = 64 << 20;

type Handle = usize;

struct Pdh {
    open: unsafe extern "system" fn(*const u16, usize, *mut Handle) -> u32,
    close: unsafe extern "system" fn(Handle) -> u32,
    add: unsafe extern "system" fn(Handle, *const u16, usize, *mut Handle) -> u32,
    collect: unsafe extern "system" fn(Handle) -> u32,
    values: unsafe extern "system" fn(Handle, *mut u32, *mut u32, *mut u64) -> u32,
}

/// `PDH_RAW_COUNTER_ITEM_W`.
#[repr(C)]
struct Item {
    name: *const u16,
    raw: RawCounter,
}

#[repr(C)]
struct RawCounter {
    status: u32,
    time: [u32; 2],
    value: u64,
    second_value: u64,
    count: u32,
}

/// A query with one counter. Opening one is slow, so it is kept.
#[derive(Clone, Copy)]
struct Open {
    query: Handle,
    counter: Handle,
}

pub fn read(counter: Counter) -> Result<Vec<u8>> {
    static PDH: OnceBox<Option<Pdh>> = OnceBox::new();
    static QUERIES: [ForkLocal<Option<Open>>; 3] = [const { ForkLocal::new() }; 3];
    let pdh = PDH.get_or_init(|| Box::new(Pdh::load())).as_ref().ok_or(Error::NotSupported)?;
    // Held to the end: another thread's collection would change the size of the values.
    let mut kept = QUERIES[counter as usize].lock_or_give_up().ok_or(Error::Unavailable)?;
    let open = match *kept {
        Some(open) => open,
        None => *kept.insert(pdh.open(counter)?),
    };
    pdh.rows(open)
}

impl Pdh {
    fn load() -> Option<Self> {
        let library = system_library("pdh.dll").ok()?;
        // SAFETY: the types are those of `pdh.h`.
        unsafe {
            Some(Self {
                open: library.function("PdhOpenQueryW")?,
                close: library.function("PdhCloseQuery")?,
                // The counters' names are translated.
                add: library.function("PdhAddEnglishCounterW")?,
                collect: library.function("PdhCollectQueryData")?,
                values: library.function("PdhGetRawCounterArrayW")?,
            })
        }
    }

    fn open(&self, counter: Counter) -> Result<Open> {
        let mut open = Open { query: 0, counter: 0 };
        // SAFETY: the path ends in a zero, and each handle is used only once it is open.
        unsafe {
            if (self.open)(ptr::null(), 0, &mut open.query) != 0 {
                return Err(Error::NotSupported);
            }
            if (self.add)(open.query, wide(counter.path()).as_ptr(), 0, &mut open.counter) != 0 {
                (self.close)(open.query);
                return Err(Error::NotSupported);
            }
        }
        Ok(open)
    }

    fn rows(&self, open: Open) -> Result<Vec<u8>> {
        let (mut size, mut count) = (0, 0);
        // SAFETY: the handles are open, and with a size of 0 nothing but the sizes is written.
        let status = unsafe {
            match (self.collect)(open.query) {
                0 => (self.values)(open.counter, &mut size, &mut count, ptr::null_mut()),
                failure => failure,
            }
        };
        match status {
            PDH_NO_DATA | PDH_CSTATUS_NO_INSTANCE => return Ok(Vec::new()),
            PDH_MORE_DATA if size <= MOST_BYTES => {}
            _ => return Err(Error::NotSupported),
        }
        let mut buffer = vec![0_u64; (size as usize).div_ceil(8)];
        // SAFETY: the buffer has `size` bytes.
        if unsafe { (self.values)(open.counter, &mut size, &mut count, buffer.as_mut_ptr()) } != 0 {
            return Err(Error::Unavailable);
        }
        let count = (count as usize).min(size_of_val(&*buffer) / size_of::<Item>());
        // SAFETY: both lie within the buffer and are aligned, and any bits are valid for them.
        let (items, units) = unsafe {
            (
                slice::from_raw_parts(buffer.as_ptr().cast::<Item>(), count),
                slice::from_raw_parts(buffer.as_ptr().cast::<u8>(), size_of_val(&*buffer)),
            )
        };
        let mut rows = Vec::new();
        for item in items.iter().filter(|item| item.raw.status <= PDH_CSTATUS_NEW_DATA) {
            // The names follow the items. One that points elsewhere is empty.
            let offset = item.name.addr().wrapping_sub(buffer.as_ptr().addr());
            rows.extend(reply::counter_row(&reply::text_at(units, offset, 120), item.raw.value));
        }
        Ok(rows)
    }
}
