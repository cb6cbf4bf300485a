//! The child process that loads a runtime and calls it.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_int, c_uint},
    mem::ManuallyDrop,
    path::Path,
    process::ExitCode,
};

use super::{Answer, CUDA, CudaDevice, Status, work};
use crate::{
    cli::helper,
    gpu::{Uuid, Version},
    os::library::Library,
};

/// The first argument of the child. The functions' prefix and the library follow.
pub const ARGUMENT: &str = "--ask-runtime";

const NO_DEVICE: c_int = 100;
const INVALID_DEVICE: c_int = 101;
const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;
/// A count beyond this is garbage.
const MOST_DEVICES: c_int = 1024;
/// The functions whose `_v2` is meant where there is one. That of `cuCtxSynchronize` is another function.
const VERSIONED: [&str; 6] =
    ["DeviceGetUuid", "DeviceTotalMem", "MemGetInfo", "MemAlloc", "MemsetD32", "MemcpyDtoD"];

/// Says which devices the runtime has, and then does the work that it is given.
pub fn main(prefix: &str, library: &Path) -> ExitCode {
    match ask(prefix, library) {
        Ok((mut runtime, answer)) => {
            helper::say(&answer);
            work::obey(&mut runtime, &helper::orders());
        }
        Err(error) => {
            helper::say(&Answer {
                status: Status::Failed,
                error: Some(error),
                ..Answer::default()
            });
        }
    }
    ExitCode::SUCCESS
}

fn ask<'a>(prefix: &'a str, library: &Path) -> Result<(Runtime<'a>, Answer), String> {
    // SAFETY: this process exists to load it.
    let library = unsafe { Library::open(library) }.map_err(|error| error.to_string())?;
    let runtime = Runtime { library: ManuallyDrop::new(library), prefix, announces_calls: true };
    let count = runtime.start()?;
    let answer = Answer {
        status: Status::Answered,
        cuda_version: runtime.cuda_version().map(|version| version.to_string()),
        devices: (0..count).map(|ordinal| runtime.device(ordinal)).collect(),
        ..Answer::default()
    };
    Ok((runtime, answer))
}

pub(super) struct Runtime<'a> {
    /// Never unloaded: its threads go on running.
    library: ManuallyDrop<Library>,
    prefix: &'a str,
    pub announces_calls: bool,
}

/// Calls a function of the runtime, and gives its return code if the runtime has it.
macro_rules! call {
    ($runtime:expr, $name:literal, $($argument:expr => $type:ty),*) => {{
        type Function = unsafe extern "C" fn($($type),*) -> c_int;
        // SAFETY: each use spells the function's type as CUDA's driver API does, and passes
        // pointers to locals of the size that it writes.
        unsafe { $runtime.function::<Function>($name).map(|function| function($($argument),*)) }
    }};
}
pub(super) use call;

impl Runtime<'_> {
    /// # Safety
    /// `F` must be the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        let version = if VERSIONED.contains(&name) { "_v2" } else { "" };
        let name = format!("{}{name}", self.prefix);
        let newer = format!("{name}{version}");
        // SAFETY: by the caller's promise.
        let function =
            unsafe { self.library.function(&newer).or_else(|| self.library.function(&name)) }?;
        if self.announces_calls {
            helper::announce(&name);
        }
        Some(function)
    }

    pub fn is_cuda(&self) -> bool {
        self.prefix == CUDA.prefix
    }

    /// Starts the runtime, and gives its number of devices.
    fn start(&self) -> Result<c_int, String> {
        let prefix = self.prefix;
        match call!(self, "Init", 0 => c_uint) {
            None | Some(0) => {}
            Some(NO_DEVICE | INVALID_DEVICE) => return Ok(0),
            Some(code) => return Err(format!("{prefix}Init gives error {code}")),
        }
        let mut count = 0;
        let code = call!(self, "DeviceGetCount", &mut count => *mut c_int)
            .or_else(|| call!(self, "GetDeviceCount", &mut count => *mut c_int));
        match code {
            Some(0) if (0..=MOST_DEVICES).contains(&count) => Ok(count),
            Some(0) => Err(format!("it counts {count} devices")),
            Some(NO_DEVICE) => Ok(0),
            Some(code) => Err(format!("counting its devices gives error {code}")),
            None => Err("it has no function that counts devices".into()),
        }
    }

    fn cuda_version(&self) -> Option<Version> {
        let mut packed = 0;
        if !self.is_cuda() || call!(self, "DriverGetVersion", &mut packed => *mut c_int)? != 0 {
            return None;
        }
        Some(Version::from_cuda(packed))
    }

    pub fn handle(&self, ordinal: c_int) -> c_int {
        let mut device = ordinal;
        call!(self, "DeviceGet", &mut device => *mut c_int, ordinal => c_int);
        device
    }

    fn device(&self, ordinal: c_int) -> CudaDevice {
        let device = self.handle(ordinal);
        let name = text(
            |buffer, size| call!(self, "DeviceGetName", buffer => *mut u8, size => c_int, device => c_int),
        );
        let bus_id = text(
            |buffer, size| call!(self, "DeviceGetPCIBusId", buffer => *mut u8, size => c_int, device => c_int),
        );
        let uuid =
            value(|uuid| call!(self, "DeviceGetUuid", uuid => *mut [u8; 16], device => c_int));
        let total =
            value(|total| call!(self, "DeviceTotalMem", total => *mut u64, device => c_int));
        CudaDevice {
            name,
            uuid: uuid.map(|bytes| Uuid(bytes).to_string()),
            bus_id,
            total,
            compute_cap: self.capability(device).map(|capability| capability.to_string()),
        }
    }

    fn capability(&self, device: c_int) -> Option<Version> {
        if !self.is_cuda() {
            return None;
        }
        let attribute = |key| {
            value(
                |part| call!(self, "DeviceGetAttribute", part => *mut c_int, key => c_int, device => c_int),
            )
        };
        Some(Version::new(attribute(CAPABILITY_MAJOR)?, attribute(CAPABILITY_MINOR)?))
    }
}

/// What a call writes, if it succeeds.
pub(super) fn value<T: Default>(call: impl FnOnce(&mut T) -> Option<c_int>) -> Option<T> {
    let mut value = T::default();
    if call(&mut value)? == 0 { Some(value) } else { None }
}

/// The text that a call writes to a buffer of the size that it is given, if it succeeds.
fn text(call: impl FnOnce(*mut u8, c_int) -> Option<c_int>) -> Option<String> {
    const SIZE: c_int = 256;
    let mut buffer = [0; SIZE as usize + 1];
    if call(buffer.as_mut_ptr(), SIZE)? != 0 {
        return None;
    }
    Some(CStr::from_bytes_until_nul(&buffer).ok()?.to_string_lossy().into_owned())
}
