//! NVML's return codes.

use omnivml::{gpu::Error, nvml::*};

/// A return code other than success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub nvmlReturn_t);

pub type Status<T = ()> = Result<T, Code>;

pub(super) const FUNCTION_NOT_FOUND: Code = Code(NVML_ERROR_FUNCTION_NOT_FOUND);
pub(super) const INSUFFICIENT_SIZE: Code = Code(NVML_ERROR_INSUFFICIENT_SIZE);
pub(super) const INVALID_ARGUMENT: Code = Code(NVML_ERROR_INVALID_ARGUMENT);
pub(super) const NOT_FOUND: Code = Code(NVML_ERROR_NOT_FOUND);
pub(super) const NOT_SUPPORTED: Code = Code(NVML_ERROR_NOT_SUPPORTED);

impl From<Error> for Code {
    fn from(error: Error) -> Self {
        Self(error.nvml_code())
    }
}
