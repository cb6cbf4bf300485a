//! The GPUs, from the NVML that `omnivml run` has put on the search path. Asking it, rather than
//! being told, keeps CUDA's answers those of `nvidia-smi` whatever settings a build changes.

use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    mem, ptr,
    sync::atomic::{AtomicPtr, Ordering},
};

use crate::errors::{Error, Result};

const RTLD_LAZY: c_int = 1;
/// NVML's longest name and UUID, with the terminator.
const TEXT_SIZE: usize = 96;

// Before glibc 2.34 these are not in libc.
#[link(name = "dl")]
unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// The library, once it has been initialised. It is never shut down, as CUDA is not.
static LIBRARY: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

#[derive(Clone, Copy)]
pub struct Nvml(*mut c_void);

pub struct Gpu {
    nvml: Nvml,
    handle: *mut c_void,
}

pub struct Text([u8; TEXT_SIZE]);

/// Calls a function of NVML. Any failure is CUDA's NOT_SUPPORTED.
macro_rules! call {
    ($nvml:expr, $name:literal $(, $argument:expr => $type:ty)*) => {{
        type Function = Option<unsafe extern "C" fn($($type),*) -> c_int>;
        // SAFETY: each use spells the function's type as nvml.h does, and passes pointers to
        // locals of the size that it writes.
        let code = unsafe {
            let function = mem::transmute::<*mut c_void, Function>(dlsym($nvml.0, $name.as_ptr()));
            function.map(|function| function($($argument),*))
        };
        if code == Some(0) { Ok(()) } else { Err(Error::NotSupported) }
    }};
}

impl Nvml {
    /// Threads that race here each initialise it, which does no harm.
    pub fn start() -> Result<Self> {
        let library = LIBRARY.load(Ordering::Acquire);
        if !library.is_null() {
            return Ok(Self(library));
        }
        // SAFETY: the name is a C string, and NVML is made to be loaded so.
        let nvml = Self(unsafe { dlopen(c"libnvidia-ml.so.1".as_ptr(), RTLD_LAZY) });
        if nvml.0.is_null() || call!(nvml, c"nvmlInit_v2").is_err() {
            return Err(Error::NoDevice);
        }
        LIBRARY.store(nvml.0, Ordering::Release);
        Ok(nvml)
    }

    /// As CUDA writes it: 13000 for 13.0.
    pub fn cuda_version(self) -> Result<c_int> {
        let mut version = 0;
        call!(self, c"nvmlSystemGetCudaDriverVersion", &mut version => *mut c_int)?;
        Ok(version)
    }

    pub fn count(self) -> Result<c_uint> {
        let mut count = 0;
        call!(self, c"nvmlDeviceGetCount_v2", &mut count => *mut c_uint)?;
        Ok(count)
    }

    pub fn gpu(self, index: c_uint) -> Result<Gpu> {
        let mut handle = ptr::null_mut();
        call!(self, c"nvmlDeviceGetHandleByIndex_v2", index => c_uint, &mut handle => *mut *mut c_void)?;
        Ok(Gpu { nvml: self, handle })
    }
}

impl Gpu {
    pub fn capability(&self) -> Result<(c_int, c_int)> {
        let (mut major, mut minor) = (0, 0);
        call!(self.nvml, c"nvmlDeviceGetCudaComputeCapability",
            self.handle => *mut c_void, &mut major => *mut c_int, &mut minor => *mut c_int)?;
        Ok((major, minor))
    }

    pub fn total_memory(&self) -> Result<usize> {
        // Total, free and used.
        let mut memory = [0; 3];
        call!(self.nvml, c"nvmlDeviceGetMemoryInfo",
            self.handle => *mut c_void, &mut memory => *mut [u64; 3])?;
        usize::try_from(memory[0]).map_err(|_| Error::NotSupported)
    }

    pub fn name(&self) -> Result<Text> {
        let mut text = [0; TEXT_SIZE];
        call!(self.nvml, c"nvmlDeviceGetName",
            self.handle => *mut c_void, text.as_mut_ptr() => *mut u8, TEXT_SIZE as c_uint => c_uint)?;
        Ok(Text(text))
    }

    pub fn uuid(&self) -> Result<Text> {
        let mut text = [0; TEXT_SIZE];
        call!(self.nvml, c"nvmlDeviceGetUUID",
            self.handle => *mut c_void, text.as_mut_ptr() => *mut u8, TEXT_SIZE as c_uint => c_uint)?;
        Ok(Text(text))
    }
}

impl Text {
    pub fn bytes(&self) -> &[u8] {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default().to_bytes()
    }
}
