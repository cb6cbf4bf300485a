//! The functions of NVIDIA's library that the back end uses, with their C types. Where a function
//! has several versions, the one that the most drivers have is taken.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::CStr;

use super::Library;
use crate::{
    gpu::{Error, Result},
    nvml::*,
};

/// One of NVIDIA's device handles. Only the library makes any but null.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Handle(usize);

impl Handle {
    pub fn address(self) -> usize {
        self.0
    }
}

const TEXT_SIZE: usize = NVML_DEVICE_NAME_V2_BUFFER_SIZE as usize;

/// Room for any of NVML's strings.
pub struct Text([u8; TEXT_SIZE]);

/// An array, and the count that NVML reads as its room and sets to its length.
pub struct List<T> {
    count: u32,
    items: Vec<T>,
}

/// What an argument is in a register.
trait Word {
    fn word(self) -> usize;
}

impl Word for usize {
    fn word(self) -> usize {
        self
    }
}

impl Word for Handle {
    fn word(self) -> usize {
        self.0
    }
}

impl Word for u32 {
    fn word(self) -> usize {
        self as usize
    }
}

impl<T> Word for &mut T {
    fn word(self) -> usize {
        std::ptr::from_mut(self).expose_provenance()
    }
}

impl Library {
    /// # Safety
    ///
    /// As for [`Library::call`].
    unsafe fn checked(&self, name: &'static str, arguments: &[usize]) -> Result<()> {
        // SAFETY: by the caller's promise.
        match unsafe { self.call(name, arguments) } {
            Some(NVML_SUCCESS) => Ok(()),
            None | Some(NVML_ERROR_DEPRECATED) => Err(Error::NotSupported),
            Some(code) => Err(Error::from_nvml(code)),
        }
    }
}

/// Declares functions as methods. `as` lists the C arguments, where one value stands for two.
macro_rules! calls {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(as [$($word:expr),*])?;)*) => {
        impl Library {$(
            pub(super) fn $name(&self, $($argument: $type),*) -> Result<()> {
                let arguments = calls!(@words [$($argument),*] $([$($word),*])?);
                // SAFETY: the types are those of NVIDIA's header, and each buffer has its length.
                unsafe { self.checked(stringify!($name), &arguments) }
            }
        )*}
    };
    (@words [$($word:expr),*]) => { [$(Word::word($word)),*] };
    (@words $ignored:tt $words:tt) => { calls!(@words $words) };
}

calls! {
    fn nvmlShutdown();
    fn nvmlSystemGetDriverVersion(text: &mut Text) as [&mut text.0, text.0.len()];
    fn nvmlSystemGetCudaDriverVersion(version: &mut i32);
    fn nvmlDeviceGetCount_v2(count: &mut u32);
    fn nvmlDeviceGetHandleByIndex_v2(index: u32, gpu: &mut Handle);

    fn nvmlDeviceGetName(gpu: Handle, text: &mut Text) as [gpu, &mut text.0, text.0.len()];
    fn nvmlDeviceGetUUID(gpu: Handle, text: &mut Text) as [gpu, &mut text.0, text.0.len()];
    fn nvmlDeviceGetSerial(gpu: Handle, text: &mut Text) as [gpu, &mut text.0, text.0.len()];
    fn nvmlDeviceGetBoardPartNumber(gpu: Handle, text: &mut Text) as [gpu, &mut text.0, text.0.len()];
    fn nvmlDeviceGetVbiosVersion(gpu: Handle, text: &mut Text) as [gpu, &mut text.0, text.0.len()];
    fn nvmlDeviceGetPciInfo_v3(gpu: Handle, pci: &mut nvmlPciInfo_t);
    fn nvmlDeviceGetMinorNumber(gpu: Handle, minor: &mut u32);
    fn nvmlDeviceGetCudaComputeCapability(gpu: Handle, major: &mut i32, minor: &mut i32);
    fn nvmlDeviceGetBrand(gpu: Handle, brand: &mut u32);
    fn nvmlDeviceGetNumGpuCores(gpu: Handle, count: &mut u32);
    fn nvmlDeviceGetIrqNum(gpu: Handle, irq: &mut u32);
    fn nvmlDeviceGetDisplayMode(gpu: Handle, attached: &mut u32);
    fn nvmlDeviceGetDisplayActive(gpu: Handle, active: &mut u32);
    fn nvmlDeviceGetP2PStatus(gpu: Handle, other: Handle, kind: u32, status: &mut u32);

    fn nvmlDeviceGetMemoryInfo(gpu: Handle, memory: &mut nvmlMemory_t);
    fn nvmlDeviceGetMemoryInfo_v2(gpu: Handle, memory: &mut nvmlMemory_v2_t);
    fn nvmlDeviceGetBAR1MemoryInfo(gpu: Handle, memory: &mut nvmlBAR1Memory_t);
    fn nvmlDeviceGetMemoryBusWidth(gpu: Handle, bits: &mut u32);
    fn nvmlDeviceGetEccMode(gpu: Handle, current: &mut u32, pending: &mut u32);
    fn nvmlDeviceGetTotalEccErrors(gpu: Handle, kind: u32, counter: u32, count: &mut u64);
    fn nvmlDeviceGetMemoryErrorCounter(gpu: Handle, kind: u32, counter: u32, place: u32, count: &mut u64);
    fn nvmlDeviceGetRetiredPages(gpu: Handle, cause: u32, list: &mut List<u64>)
        as [gpu, cause, &mut list.count, list.start()];
    fn nvmlDeviceGetRetiredPagesPendingStatus(gpu: Handle, pending: &mut u32);

    fn nvmlDeviceGetComputeRunningProcesses(gpu: Handle, list: &mut List<nvmlProcessInfo_v1_t>)
        as [gpu, &mut list.count, list.start()];
    fn nvmlDeviceGetGraphicsRunningProcesses(gpu: Handle, list: &mut List<nvmlProcessInfo_v1_t>)
        as [gpu, &mut list.count, list.start()];
    fn nvmlDeviceGetProcessUtilization(gpu: Handle, list: &mut List<nvmlProcessUtilizationSample_t>, since: usize)
        as [gpu, list.start(), &mut list.count, since];
    fn nvmlDeviceGetUtilizationRates(gpu: Handle, rates: &mut nvmlUtilization_t);
    fn nvmlDeviceGetEncoderUtilization(gpu: Handle, busy: &mut u32, period: &mut u32);
    fn nvmlDeviceGetDecoderUtilization(gpu: Handle, busy: &mut u32, period: &mut u32);
    fn nvmlDeviceGetJpgUtilization(gpu: Handle, busy: &mut u32, period: &mut u32);

    fn nvmlDeviceGetFieldValues(gpu: Handle, field: &mut nvmlFieldValue_t) as [gpu, 1_u32, field];
    fn nvmlDeviceGetTemperature(gpu: Handle, sensor: u32, degrees: &mut u32);
    fn nvmlDeviceGetTemperatureThreshold(gpu: Handle, threshold: u32, degrees: &mut u32);
    fn nvmlDeviceGetPowerUsage(gpu: Handle, milliwatts: &mut u32);
    fn nvmlDeviceGetPowerManagementLimit(gpu: Handle, milliwatts: &mut u32);
    fn nvmlDeviceGetPowerManagementDefaultLimit(gpu: Handle, milliwatts: &mut u32);
    fn nvmlDeviceGetPowerManagementLimitConstraints(gpu: Handle, min: &mut u32, max: &mut u32);
    fn nvmlDeviceGetTotalEnergyConsumption(gpu: Handle, millijoules: &mut u64);
    fn nvmlDeviceGetClockInfo(gpu: Handle, clock: u32, megahertz: &mut u32);
    fn nvmlDeviceGetMaxClockInfo(gpu: Handle, clock: u32, megahertz: &mut u32);
    fn nvmlDeviceGetSupportedMemoryClocks(gpu: Handle, list: &mut List<u32>)
        as [gpu, &mut list.count, list.start()];
    fn nvmlDeviceGetSupportedGraphicsClocks(gpu: Handle, memory: u32, list: &mut List<u32>)
        as [gpu, memory, &mut list.count, list.start()];
    fn nvmlDeviceGetPerformanceState(gpu: Handle, state: &mut u32);
    fn nvmlDeviceGetCurrentClocksThrottleReasons(gpu: Handle, reasons: &mut u64);
    fn nvmlDeviceGetSupportedClocksThrottleReasons(gpu: Handle, reasons: &mut u64);

    fn nvmlDeviceGetNumFans(gpu: Handle, count: &mut u32);
    fn nvmlDeviceGetFanSpeed_v2(gpu: Handle, fan: u32, percent: &mut u32);
    fn nvmlDeviceGetFanSpeed(gpu: Handle, percent: &mut u32);
    fn nvmlDeviceGetTargetFanSpeed(gpu: Handle, fan: u32, percent: &mut u32);
    fn nvmlDeviceGetFanSpeedRPM(gpu: Handle, fan: &mut nvmlFanSpeedInfo_t);
    fn nvmlDeviceGetFanControlPolicy_v2(gpu: Handle, fan: u32, policy: &mut u32);
    fn nvmlDeviceGetMinMaxFanSpeed(gpu: Handle, min: &mut u32, max: &mut u32);

    fn nvmlDeviceGetCurrPcieLinkGeneration(gpu: Handle, generation: &mut u32);
    fn nvmlDeviceGetMaxPcieLinkGeneration(gpu: Handle, generation: &mut u32);
    fn nvmlDeviceGetGpuMaxPcieLinkGeneration(gpu: Handle, generation: &mut u32);
    fn nvmlDeviceGetCurrPcieLinkWidth(gpu: Handle, width: &mut u32);
    fn nvmlDeviceGetMaxPcieLinkWidth(gpu: Handle, width: &mut u32);
    fn nvmlDeviceGetPcieReplayCounter(gpu: Handle, count: &mut u32);
    fn nvmlDeviceGetPcieThroughput(gpu: Handle, counter: u32, kibibytes: &mut u32);

    fn nvmlDeviceSetPowerManagementLimit(gpu: Handle, milliwatts: u32);
    fn nvmlDeviceSetFanSpeed_v2(gpu: Handle, fan: u32, percent: u32);
    fn nvmlDeviceSetFanControlPolicy(gpu: Handle, fan: u32, policy: u32);
    fn nvmlDeviceSetDefaultFanSpeed_v2(gpu: Handle, fan: u32);
    fn nvmlDeviceSetGpuLockedClocks(gpu: Handle, min: u32, max: u32);
    fn nvmlDeviceSetMemoryLockedClocks(gpu: Handle, min: u32, max: u32);
    fn nvmlDeviceResetGpuLockedClocks(gpu: Handle);
    fn nvmlDeviceResetMemoryLockedClocks(gpu: Handle);
}

/// What a call writes to its output.
pub fn out<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

/// A field's value, of whichever type, as a whole number.
pub fn field_value(library: &Library, gpu: Handle, id: u32) -> Result<u32> {
    let mut field = nvmlFieldValue_t { fieldId: id, ..Default::default() };
    library.nvmlDeviceGetFieldValues(gpu, &mut field)?;
    match (field.nvmlReturn, field.valueType) {
        // SAFETY: all of the union was initialised, and any bits are valid for its members.
        (NVML_SUCCESS, NVML_VALUE_TYPE_DOUBLE) => Ok(unsafe { field.value.dVal } as u32),
        // SAFETY: as above.
        (NVML_SUCCESS, _) => Ok(unsafe { field.value.uiVal }),
        // A field that is newer than the driver.
        (NVML_ERROR_INVALID_ARGUMENT, _) => Err(Error::NotSupported),
        (code, _) => Err(Error::from_nvml(code)),
    }
}

/// The string that a call writes.
pub fn text(call: impl FnOnce(&mut Text) -> Result<()>) -> Result<String> {
    let mut text = Text([0; TEXT_SIZE]);
    call(&mut text)?;
    let text = CStr::from_bytes_until_nul(&text.0).map_err(|_| Error::NotSupported)?;
    Ok(text.to_string_lossy().into_owned())
}

impl<T> List<T> {
    fn start(&mut self) -> usize {
        self.items.as_mut_ptr().expose_provenance()
    }
}

/// The list that a call writes. It may grow between one try and the next.
pub fn list<T: Clone + Default>(call: impl Fn(&mut List<T>) -> Result<()>) -> Result<Vec<T>> {
    let mut room = 256;
    while room <= 1 << 20 {
        let mut list = List { count: room, items: vec![T::default(); room as usize] };
        match call(&mut list) {
            Ok(()) => {
                list.items.truncate(list.count as usize);
                return Ok(list.items);
            }
            Err(error) if error.nvml_code() == NVML_ERROR_INSUFFICIENT_SIZE => {
                room = room.max(list.count).saturating_mul(2);
            }
            Err(error) => return Err(error),
        }
    }
    Err(Error::Exhausted)
}
