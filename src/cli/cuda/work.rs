//! The load that `selftest` puts on a GPU. Fills and copies need no compiler, and HIP runs both as
//! kernels (clr's `KernelBlitManager`), so they count as the GPU's load.
#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_uint, c_void},
    ptr,
    sync::mpsc::{Receiver, TryRecvError},
};

use serde::{Deserialize, Serialize};

use super::child::{Runtime, call, value};
use crate::cli::{Outcome, helper};

/// ZLUDA exports every function, and gives this from those that it lacks.
const NOT_SUPPORTED: c_int = 801;
/// The first fill and copy make the runtime take memory of its own, so they are made on this much.
const WARM_UP: u64 = 8 << 20;

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Open the device with this ordinal. The reply has its free bytes, if the runtime tells them.
    Open(c_int),
    /// Allocate this many bytes, and write to them all.
    Hold(u64),
    /// Keep the GPU busy with those until the orders end, and reply then.
    Work,
}

pub type Reply = Outcome<Option<u64>>;

#[derive(Clone, Copy, Default)]
struct Buffer {
    address: u64,
    bytes: u64,
}

pub(super) fn obey(runtime: &mut Runtime, orders: &Receiver<String>) {
    let mut held = Buffer::default();
    while let Some(order) = orders.recv().ok().and_then(|line| serde_json::from_str(&line).ok()) {
        let reply: Reply = match order {
            Order::Open(ordinal) => open(runtime, ordinal),
            Order::Hold(bytes) => hold(runtime, bytes).map(|buffer| {
                held = buffer;
                None
            }),
            Order::Work => work(runtime, held, orders).map(|()| None),
        };
        helper::say(&reply);
    }
}

fn succeeded(action: &str, code: Option<c_int>) -> Outcome {
    match code {
        Some(0) => Ok(()),
        Some(code) => Err(format!("{action} gives error {code}")),
        None => Err(format!("it has no function for {action}")),
    }
}

fn open(runtime: &Runtime, ordinal: c_int) -> Reply {
    if runtime.is_cuda() {
        let (device, mut context) = (runtime.handle(ordinal), ptr::null_mut());
        let code = call!(runtime, "DevicePrimaryCtxRetain", &mut context => *mut *mut c_void, device => c_int);
        succeeded("making a context", code)?;
        succeeded("using a context", call!(runtime, "CtxSetCurrent", context => *mut c_void))?;
    } else {
        succeeded("choosing a device", call!(runtime, "SetDevice", ordinal => c_int))?;
    }
    hold(runtime, WARM_UP)?;
    let mut total = 0;
    Ok(value(|free| call!(runtime, "MemGetInfo", free => *mut u64, &mut total => *mut u64)))
}

fn hold(runtime: &Runtime, bytes: u64) -> Outcome<Buffer> {
    let mut address = 0;
    let code = call!(runtime, "MemAlloc", &mut address => *mut u64, bytes => u64)
        .or_else(|| call!(runtime, "Malloc", &mut address => *mut u64, bytes => u64));
    succeeded(&format!("allocating {} MiB", bytes >> 20), code)?;
    // Some drivers commit no memory until it is written.
    let buffer = Buffer { address, bytes };
    fill_and_copy(runtime, buffer)?;
    synchronize(runtime)?;
    Ok(buffer)
}

fn work(runtime: &mut Runtime, buffer: Buffer, orders: &Receiver<String>) -> Outcome {
    /// Enough are queued that the GPU hardly waits for us, and so few that a desktop stays usable.
    const QUEUED: usize = 4;
    helper::announce("its fills and copies");
    runtime.announces_calls = false;
    while orders.try_recv() == Err(TryRecvError::Empty) {
        for _ in 0..QUEUED {
            fill_and_copy(runtime, buffer)?;
        }
        synchronize(runtime)?;
    }
    Ok(())
}

/// Both calls return before the GPU has done the work.
fn fill_and_copy(runtime: &Runtime, Buffer { address, bytes }: Buffer) -> Outcome {
    const PATTERN: c_uint = 0x5aa5_c33c;
    let code = call!(runtime, "MemsetD32", address => u64, PATTERN => c_uint, bytes / 4 => u64);
    succeeded("filling memory", code)?;
    let half = bytes / 2;
    match call!(runtime, "MemcpyDtoD", address + half => u64, address => u64, half => u64) {
        // ZLUDA v4 and v5 have only the fill.
        Some(NOT_SUPPORTED) => Ok(()),
        code => succeeded("copying memory", code),
    }
}

fn synchronize(runtime: &Runtime) -> Outcome {
    let code = call!(runtime, "DeviceSynchronize",).or_else(|| call!(runtime, "CtxSynchronize",));
    succeeded("waiting for the GPU", code)
}
