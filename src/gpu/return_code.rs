//! NVML's return codes, which are also `nvidia-smi`'s exit statuses, and their texts.

use std::ffi::CStr;

use super::Error;
use crate::nvml::*;

impl Error {
    /// The `nvmlReturn_t` that stands for this error.
    pub fn nvml_code(self) -> u32 {
        match self {
            Self::InvalidArgument => NVML_ERROR_INVALID_ARGUMENT,
            // NOT_SUPPORTED is the one code that every client survives; Dask raises on any other.
            Self::NotSupported | Self::Unavailable => NVML_ERROR_NOT_SUPPORTED,
            Self::NoPermission => NVML_ERROR_NO_PERMISSION,
            Self::NotFound => NVML_ERROR_NOT_FOUND,
            Self::NoDriver => NVML_ERROR_DRIVER_NOT_LOADED,
            Self::Lost => NVML_ERROR_GPU_IS_LOST,
            Self::Exhausted => NVML_ERROR_INSUFFICIENT_RESOURCES,
            Self::Failed | Self::NoNote => NVML_ERROR_UNKNOWN,
            Self::OwnerHasControl => NVML_ERROR_IN_USE,
            Self::Nvidia(code) => code.into(),
        }
    }

    /// The error that a failing `nvmlReturn_t` stands for.
    pub(crate) fn from_nvml(code: u32) -> Self {
        use Error::*;
        let named =
            [InvalidArgument, NotSupported, NoPermission, NotFound, NoDriver, Lost, Exhausted];
        let named = named.into_iter().find(|error| error.nvml_code() == code);
        named.unwrap_or(Nvidia(code.try_into().unwrap_or(NVML_ERROR_UNKNOWN as u16)))
    }
}

/// NVML's wording for a return code. Some clients match on it.
#[doc(alias = "nvmlErrorString")]
pub fn return_code_text(code: u32) -> &'static CStr {
    match code {
        NVML_SUCCESS => c"Success",
        NVML_ERROR_UNINITIALIZED => c"Uninitialized",
        NVML_ERROR_INVALID_ARGUMENT => c"Invalid Argument",
        NVML_ERROR_NOT_SUPPORTED => c"Not Supported",
        NVML_ERROR_NO_PERMISSION => c"Insufficient Permissions",
        NVML_ERROR_ALREADY_INITIALIZED => c"Already Initialized",
        NVML_ERROR_NOT_FOUND => c"Not Found",
        NVML_ERROR_INSUFFICIENT_SIZE => c"Insufficient Size",
        NVML_ERROR_INSUFFICIENT_POWER => c"Insufficient External Power",
        NVML_ERROR_DRIVER_NOT_LOADED => c"Driver Not Loaded",
        NVML_ERROR_TIMEOUT => c"Timeout",
        NVML_ERROR_IRQ_ISSUE => c"Interrupt Request Issue",
        NVML_ERROR_LIBRARY_NOT_FOUND => c"NVML Shared Library Not Found",
        NVML_ERROR_FUNCTION_NOT_FOUND => c"Function Not Found",
        NVML_ERROR_CORRUPTED_INFOROM => c"Corrupted infoROM",
        NVML_ERROR_GPU_IS_LOST => c"GPU is lost",
        NVML_ERROR_RESET_REQUIRED => c"GPU requires reset",
        NVML_ERROR_OPERATING_SYSTEM => c"GPU access blocked by the operating system",
        NVML_ERROR_LIB_RM_VERSION_MISMATCH => c"Driver/library version mismatch",
        NVML_ERROR_IN_USE => c"In use by another client",
        NVML_ERROR_MEMORY => c"Insufficient Memory",
        NVML_ERROR_NO_DATA => c"No data",
        NVML_ERROR_VGPU_ECC_NOT_SUPPORTED => c"vGPU ECC not supported",
        NVML_ERROR_INSUFFICIENT_RESOURCES => c"Insufficient Resources",
        NVML_ERROR_FREQ_NOT_SUPPORTED => c"Invalid Frequency",
        NVML_ERROR_ARGUMENT_VERSION_MISMATCH => c"Argument version mismatch",
        NVML_ERROR_DEPRECATED => c"Requested functionality has been deprecated",
        NVML_ERROR_NOT_READY => c"System is not in ready state",
        NVML_ERROR_GPU_NOT_FOUND => c"No supported GPUs were found",
        NVML_ERROR_INVALID_STATE => c"Resource not in correct state to perform requested operation",
        NVML_ERROR_RESET_TYPE_NOT_SUPPORTED => c"Reset type is not supported for given device",
        _ => c"Unknown Error",
    }
}
