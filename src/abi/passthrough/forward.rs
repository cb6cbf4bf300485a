//! Giving one call to NVIDIA's library.

use crate::{
    call::Call,
    status::{Code, FUNCTION_NOT_FOUND, Status},
};
use omnivml::{
    internal::nvidia::{Library, MOST_ARGUMENTS},
    nvml::NVML_SUCCESS,
};

pub fn forward(call: &Call, library: &Library) -> Status {
    let mut words = [0; MOST_ARGUMENTS];
    for (word, argument) in words.iter_mut().zip(call.arguments()) {
        *word = argument.bits as usize;
    }
    // SAFETY: a `Call` holds what the function of its name takes.
    match unsafe { library.call(call.name(), &words) } {
        Some(NVML_SUCCESS) => Ok(()),
        Some(code) => Err(Code(code)),
        None => Err(FUNCTION_NOT_FOUND),
    }
}
