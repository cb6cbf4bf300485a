//! The GPUs, from the NVML that `omnivml run` has put on the search path. Asking it, rather than
//! being told, keeps CUDA's answers those of `nvidia-smi` whatever settings a build changes.

use std::{
    env,
    ffi::{CStr, c_int, c_uint, c_void},
    path::Path,
    ptr,
};

use omnivml::internal::libcuda::{Library, names::NVML, visible_devices};
use once_cell::race::OnceBox;

use crate::errors::{Error, Result};

/// NVML's longest name and UUID, with the terminator.
const TEXT_SIZE: usize = 96;

type Handle = *mut c_void;

#[derive(Clone)]
pub struct Gpu {
    pub name: String,
    pub major: c_int,
    pub minor: c_int,
    pub total_memory: Result<usize>,
    uuid: String,
}

/// Calls a function of NVML. Any failure is CUDA's NOT_SUPPORTED.
macro_rules! call {
    ($nvml:expr, $name:expr $(, $argument:expr => $type:ty)*) => {{
        // SAFETY: each use spells the function's type as nvml.h does, and passes pointers to
        // locals of the size that it writes.
        let code = unsafe {
            let function = $nvml.function::<unsafe extern "C" fn($($type),*) -> c_int>($name);
            function.map(|function| function($($argument),*))
        };
        if code == Some(0) { Ok(()) } else { Err(Error::NotSupported) }
    }};
}

/// The library, initialised. It is never shut down, as CUDA is not.
fn nvml() -> Result<&'static Library> {
    static LIBRARY: OnceBox<Option<Library>> = OnceBox::new();
    let start = || {
        // SAFETY: NVML is made to be loaded so.
        let nvml = unsafe { Library::open(Path::new(NVML)) }.ok()?;
        call!(nvml, "nvmlInit_v2").ok()?;
        Some(nvml)
    };
    LIBRARY.get_or_init(|| Box::new(start())).as_ref().ok_or(Error::NoDevice)
}

/// As CUDA writes it: 13000 for 13.0.
pub fn cuda_version() -> Result<c_int> {
    let mut version = 0;
    call!(nvml()?, "nvmlSystemGetCudaDriverVersion", &mut version => *mut c_int)?;
    Ok(version)
}

/// The GPUs that `CUDA_VISIBLE_DEVICES` allows, in its order. There is at least one.
pub fn visible_gpus() -> Result<Vec<Gpu>> {
    let (nvml, mut count) = (nvml()?, 0);
    call!(nvml, "nvmlDeviceGetCount_v2", &mut count => *mut c_uint)?;
    let mut gpus = (0..count).map(|index| gpu(nvml, index)).collect::<Result<Vec<_>>>()?;
    if let Some(list) = env::var_os(visible_devices::VARIABLE) {
        let uuids: Vec<_> = gpus.iter().map(|gpu| gpu.uuid.clone()).collect();
        let indices = visible_devices::apply(&list.to_string_lossy(), &uuids);
        gpus = indices.into_iter().map(|index| gpus[index].clone()).collect();
    }
    if gpus.is_empty() { Err(Error::NoDevice) } else { Ok(gpus) }
}

fn gpu(nvml: &Library, index: c_uint) -> Result<Gpu> {
    let mut handle = ptr::null_mut();
    call!(nvml, "nvmlDeviceGetHandleByIndex_v2", index => c_uint, &mut handle => *mut Handle)?;
    let (mut major, mut minor) = (0, 0);
    call!(nvml, "nvmlDeviceGetCudaComputeCapability",
        handle => Handle, &mut major => *mut c_int, &mut minor => *mut c_int)?;
    // Total, free and used.
    let mut memory = [0; 3];
    let read =
        call!(nvml, "nvmlDeviceGetMemoryInfo", handle => Handle, &mut memory => *mut [usize; 3]);
    Ok(Gpu {
        name: text(nvml, "nvmlDeviceGetName", handle)?,
        major,
        minor,
        total_memory: read.map(|()| memory[0]),
        uuid: text(nvml, "nvmlDeviceGetUUID", handle)?,
    })
}

fn text(nvml: &Library, function: &str, handle: Handle) -> Result<String> {
    let mut text = [0; TEXT_SIZE];
    call!(nvml, function, handle => Handle, text.as_mut_ptr() => *mut u8, TEXT_SIZE as c_uint => c_uint)?;
    Ok(CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned())
}
