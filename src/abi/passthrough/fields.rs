//! `nvmlDeviceGetFieldValues` on a GPU whose library leaves some fields unsupported.

use std::ffi::c_int;

use super::forward::forward;
use crate::{
    call::{Argument, Call},
    pointer::{Array, Parameter},
    status::Status,
};
use omnivml::{internal::nvidia::Library, nvml::*};

/// The library's answer for each field that it knows, and ours for the others.
pub fn merge(call: &Call, library: &Library) -> Status {
    let &[device, count, values] = call.arguments() else { return forward(call, library) };
    // SAFETY: those are the types of the function's parameters, and the count is the array's.
    let output = unsafe {
        Array::new(<*mut nvmlFieldValue_t>::checked(values.bits), c_int::checked(count.bits))
    };
    let mut theirs = Vec::new();
    for entry in output.items() {
        let (fieldId, scopeId) = entry.field_and_scope()?;
        theirs.push(nvmlFieldValue_t { fieldId, scopeId, ..Default::default() });
    }
    if theirs.is_empty() {
        return forward(call, library);
    }
    let arguments = [device, count, Argument { bits: theirs.as_mut_ptr().to_bits(), ..values }];
    // SAFETY: `theirs` has `count` entries.
    forward(&unsafe { call.with(&arguments) }, library)?;

    let is_gap = |entry: &nvmlFieldValue_t| entry.nvmlReturn == NVML_ERROR_NOT_SUPPORTED;
    let has_ours = theirs.iter().any(is_gap) && call.answer().is_ok();
    for (entry, answer) in output.items().zip(theirs) {
        if !(has_ours && is_gap(&answer)) {
            entry.set(answer)?;
        }
    }
    Ok(())
}
