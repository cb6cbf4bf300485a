//! Init and shutdown.

use super::prelude::*;

/// Adds one to the init count; the first finds the GPUs. DRIVER_NOT_LOADED if there are none.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlInit_v2() -> nvmlReturn_t {
    session::init(0)
}

/// As `nvmlInit_v2`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlInit() -> nvmlReturn_t {
    session::init(0)
}

/// As `nvmlInit_v2`. With `NVML_INIT_FLAG_NO_GPUS` it succeeds on a machine without a GPU.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlInitWithFlags(flags: c_uint) -> nvmlReturn_t {
    if flags & !(NVML_INIT_FLAG_NO_GPUS | NVML_INIT_FLAG_NO_ATTACH | NVML_INIT_FLAG_FORCE_INIT) != 0
    {
        return Err(INVALID_ARGUMENT);
    }
    session::init(flags)
}

/// Takes one from the init count. At zero, only energy is still measured; handles work again after
/// the next init.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlShutdown() -> nvmlReturn_t {
    session::shutdown()
}
