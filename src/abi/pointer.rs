//! Checked access to the caller's memory. All of the C boundary's dereferencing is here.
//!
//! Each type is made by one `unsafe` function, in the `entry!` macro, and allows only what the
//! pointer contract then promises. So the bodies of the entry points are safe code.

use std::ffi::{CStr, c_char, c_int, c_uint, c_ulonglong};

use super::status::{Code, INSUFFICIENT_SIZE, INVALID_ARGUMENT, Status};
use omnivml::{
    gpu::{PciAddress, Uuid},
    nvml::*,
};

/// A caller's pointer to one value. It can be written but not read, as it may be uninitialised.
pub struct Ptr<T>(*mut T);

/// A device handle, which may be any value at all. What it points to has no size.
pub type Handle = Ptr<nvmlDevice_st>;

/// A caller's `const` pointer.
pub struct Input<T>(*const T);

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

/// The type of an entry point's parameter, and what it becomes in the body.
pub trait Parameter {
    type Checked;

    fn to_bits(self) -> u64;

    /// # Safety
    ///
    /// A pointer must keep the pointer contract for as long as the result is used.
    unsafe fn checked(bits: u64) -> Self::Checked;
}

impl<T> Parameter for *mut T {
    type Checked = Ptr<T>;

    fn to_bits(self) -> u64 {
        self.expose_provenance() as u64
    }

    unsafe fn checked(bits: u64) -> Ptr<T> {
        Ptr(std::ptr::with_exposed_provenance_mut(bits as usize))
    }
}

impl<T> Parameter for *const T {
    type Checked = Input<T>;

    fn to_bits(self) -> u64 {
        self.expose_provenance() as u64
    }

    unsafe fn checked(bits: u64) -> Input<T> {
        Input(std::ptr::with_exposed_provenance(bits as usize))
    }
}

macro_rules! integer_parameters {
    ($($type:ty),*) => {$(
        impl Parameter for $type {
            type Checked = Self;

            fn to_bits(self) -> u64 {
                self as u64
            }

            unsafe fn checked(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}
integer_parameters!(i32, u32, u64);

/// Refuses a pointer that is misaligned, or in the first page as null plus an offset is.
fn check<T>(pointer: *const T) -> Status {
    if pointer.addr() >= 4096 && pointer.is_aligned() { Ok(()) } else { Err(INVALID_ARGUMENT) }
}

/// Reads the first field of a versioned struct, and no other: another version may be smaller.
///
/// # Safety
///
/// `pointer` keeps the pointer contract, and `T` begins with its version.
unsafe fn check_version<T>(pointer: *const T, version: c_uint) -> Status {
    check(pointer)?;
    // SAFETY: by the caller's promise.
    if unsafe { pointer.cast::<c_uint>().read() } == version {
        Ok(())
    } else {
        Err(Code(NVML_ERROR_ARGUMENT_VERSION_MISMATCH))
    }
}

impl Handle {
    pub fn at_address(address: usize) -> Self {
        Self(std::ptr::without_provenance_mut(address))
    }
}

impl<T> Ptr<T> {
    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// Refuses a null or misaligned pointer early, where the order of checks asks for it.
    pub fn valid(self) -> Status<Self> {
        check(self.0)?;
        Ok(self)
    }

    /// For an output that the caller may leave null.
    pub fn optional(self) -> Status<Option<Self>> {
        if self.0.is_null() { Ok(None) } else { self.valid().map(Some) }
    }

    pub fn set(self, value: T) -> Status {
        self.set_prefix(value)
    }

    /// Writes a struct that is no larger, such as an older version.
    pub fn set_prefix<U>(self, value: U) -> Status {
        const { assert!(size_of::<U>() <= size_of::<T>() && align_of::<U>() <= align_of::<T>()) };
        check(self.0)?;
        // SAFETY: by the pointer contract.
        unsafe { self.0.cast::<U>().write(value) };
        Ok(())
    }
}

/// The parameter that says how many items an array has room for. One that is invalid gives 0.
pub trait Length {
    /// # Safety
    ///
    /// If it is a pointer, the caller has initialised what it points to.
    unsafe fn get(self) -> usize;
}

impl Length for c_uint {
    unsafe fn get(self) -> usize {
        self as usize
    }
}

impl Length for c_int {
    unsafe fn get(self) -> usize {
        self.try_into().unwrap_or(0)
    }
}

impl Length for Ptr<c_uint> {
    unsafe fn get(self) -> usize {
        // SAFETY: by the pointer contract and the caller's promise.
        check(self.0).map_or(0, |()| unsafe { self.0.read() } as usize)
    }
}

/// A caller's array, with its length.
pub struct Array<T> {
    start: *mut T,
    length: usize,
}

impl<T> Array<T> {
    /// # Safety
    ///
    /// `length` is the parameter that NVML defines as the array's length.
    pub unsafe fn new(start: Ptr<T>, length: impl Length) -> Self {
        // SAFETY: a length is an input.
        Self { start: start.0, length: unsafe { length.get() } }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn valid(self) -> Status<Self> {
        check(self.start)?;
        Ok(self)
    }

    /// A pointer to each item.
    pub fn items(&self) -> impl Iterator<Item = Ptr<T>> {
        let is_valid = check(self.start).is_ok();
        let (start, length) = (self.start, if is_valid { self.length } else { 0 });
        (0..length).map(move |index| Ptr(start.wrapping_add(index)))
    }

    /// Writes as many of `values` as there is room for.
    pub fn fill(&self, values: impl IntoIterator<Item = T>) -> Status {
        check(self.start)?;
        for (item, value) in self.items().zip(values) {
            item.set(value)?;
        }
        Ok(())
    }
}

impl Array<c_char> {
    /// Writes `text` and a NUL. Text that does not fit is not cut short.
    pub fn set_text(&self, text: &str) -> Status {
        check(self.start)?;
        if text.len() >= self.length {
            return Err(INSUFFICIENT_SIZE);
        }
        self.fill(text.bytes().chain([0]).map(|byte| byte as c_char))
    }
}

/// A caller's array and a count, which holds the room on entry and the length on return. Writing
/// the count uses the list up, since the count then no longer tells the room.
pub struct List<T> {
    start: Ptr<T>,
    count: Ptr<c_uint>,
}

impl<T> List<T> {
    /// # Safety
    ///
    /// `count` is the parameter that NVML defines as the array's count, and only the list writes it.
    pub unsafe fn new(start: Ptr<T>, count: Ptr<c_uint>) -> Self {
        Self { start, count }
    }

    /// A list in a struct, where a null array asks for the count.
    ///
    /// # Safety
    ///
    /// As for `new`, and both keep the pointer contract.
    unsafe fn in_struct(start: *mut T, count: *mut c_uint) -> Self {
        if start.is_null() {
            // SAFETY: by the caller's promise.
            unsafe { count.write(0) };
        }
        Self { start: Ptr(start), count: Ptr(count) }
    }

    /// Refuses an invalid count. With no room the array is not looked at: nvtop passes a stale one.
    pub fn valid(self) -> Status<Self> {
        self.count.valid()?;
        Ok(self)
    }

    pub fn has_array(&self) -> bool {
        !self.start.0.is_null()
    }

    /// Refuses an invalid array early, where the order of checks asks for it.
    pub fn check_array(&self) -> Status {
        check(self.start.0)
    }

    pub fn room(&self) -> usize {
        // SAFETY: a count is an input.
        unsafe { self.count.get() }
    }

    /// Writes the count alone.
    pub fn set_count(self, count: usize) -> Status {
        self.count.set(count.try_into().unwrap_or(c_uint::MAX))
    }

    /// Writes the items and their count. Too little room is INSUFFICIENT_SIZE, with the count.
    pub fn set(self, items: Vec<T>) -> Status {
        let (room, length) = (self.room(), items.len());
        if length > room {
            self.set_count(length)?;
            return Err(INSUFFICIENT_SIZE);
        }
        if length > 0 {
            Array { start: self.start.0, length }.fill(items)?;
        }
        self.set_count(length)
    }
}

/// A struct of NVML's whose first field is a version that the caller sets.
///
/// # Safety
///
/// That must be so.
pub unsafe trait HasVersion {}

/// A caller's struct that is of the expected version. Only its inputs can be read.
pub struct Request<T>(*mut T);

/// Checks the version of a caller's struct.
pub fn versioned<T: HasVersion>(pointer: Ptr<T>, version: c_uint) -> Status<Request<T>> {
    // SAFETY: by the promises of `Ptr` and `HasVersion`.
    unsafe { check_version(pointer.0, version) }?;
    Ok(Request(pointer.0))
}

/// Lists the versioned structs, each with the other fields that its caller must set.
macro_rules! requests {
    ($($type:ty { $($input:ident: $input_type:ty),* })*) => {$(
        const _: () = assert!(std::mem::offset_of!($type, version) == 0);
        // SAFETY: see the assertion.
        unsafe impl HasVersion for $type {}

        impl Request<$type> {$(
            pub fn $input(&self) -> $input_type {
                // SAFETY: `versioned` has checked the pointer, and only this field is read.
                unsafe { (*self.0).$input }
            }
        )*}
    )*};
}

requests! {
    nvmlCoolerInfo_t { index: c_uint }
    nvmlDeviceAddressingMode_t {}
    nvmlDeviceCapabilities_t {}
    nvmlDeviceCurrentClockFreqs_t {}
    nvmlDevicePerfModes_t {}
    nvmlFanSpeedInfo_t { fan: c_uint }
    nvmlGpmSupport_t {}
    nvmlGpuFabricInfoV_t {}
    nvmlMarginTemperature_t {}
    nvmlMemory_v2_t {}
    nvmlPciInfoExt_t {}
    nvmlPdi_t {}
    nvmlPowerValue_v2_t { powerScope: nvmlPowerScopeType_t, powerValueMw: c_uint }
    nvmlProcessDetailList_t { mode: c_uint }
    nvmlProcessesUtilizationInfo_t { lastSeenTimeStamp: c_ulonglong }
    nvmlSystemConfComputeSettings_t {}
    nvmlSystemConfComputeSettings_v2_t {}
    nvmlSystemDriverBranchInfo_t {}
    nvmlTemperature_t { sensorType: nvmlTemperatureSensors_t }
}

impl Request<nvmlProcessDetailList_t> {
    pub fn into_list(self) -> List<nvmlProcessDetail_v1_t> {
        // SAFETY: both fields are inputs, and a pointer in a struct keeps the contract too.
        unsafe { List::in_struct((*self.0).procArray, &raw mut (*self.0).numProcArrayEntries) }
    }
}

impl Request<nvmlProcessesUtilizationInfo_t> {
    pub fn into_list(self) -> List<nvmlProcessUtilizationInfo_v1_t> {
        // SAFETY: as above.
        unsafe { List::in_struct((*self.0).procUtilArray, &raw mut (*self.0).processSamplesCount) }
    }
}

impl Ptr<nvmlFieldValue_t> {
    /// The two inputs of an entry: `fieldId` and `scopeId`.
    pub fn field_and_scope(self) -> Status<(c_uint, c_uint)> {
        check(self.0)?;
        // SAFETY: by the pointer contract.
        Ok(unsafe { ((*self.0).fieldId, (*self.0).scopeId) })
    }
}

impl Ptr<nvmlPciInfo_t> {
    /// The address, in the calls that name a GPU by this struct.
    pub fn pci_address(self) -> Status<PciAddress> {
        check(self.0)?;
        // SAFETY: by the pointer contract.
        let (domain, bus, device) = unsafe { ((*self.0).domain, (*self.0).bus, (*self.0).device) };
        let narrow = |number: c_uint| u8::try_from(number).map_err(|_| INVALID_ARGUMENT);
        Ok(PciAddress { domain, bus: narrow(bus)?, device: narrow(device)?, function: 0 })
    }
}

impl Ptr<nvmlEventSetWait_v3_t> {
    /// The one input.
    pub fn timeout(self) -> Status<c_uint> {
        check(self.0)?;
        // SAFETY: by the pointer contract.
        Ok(unsafe { (*self.0).timeoutMs })
    }
}

/// The text before the NUL, which must be among the first `limit` bytes.
///
/// # Safety
///
/// `start` keeps the pointer contract as a C string, or has `limit` initialised bytes.
unsafe fn read_text(start: *const c_char, limit: usize) -> Status<String> {
    check(start)?;
    // SAFETY: by the caller's promise; the search ends at the NUL.
    if !(0..limit).any(|index| unsafe { start.add(index).read() } == 0) {
        return Err(INVALID_ARGUMENT);
    }
    // SAFETY: there is a NUL.
    Ok(unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}

impl Input<c_char> {
    /// Reads an identifier. One longer than any that NVML has is invalid.
    pub fn text(&self) -> Status<String> {
        // SAFETY: by the pointer contract.
        unsafe { read_text(self.0, 256) }
    }
}

/// The two forms of an `nvmlUUID_t`.
pub enum UuidForm {
    Text(String),
    Bytes(Uuid),
}

impl Input<nvmlUUID_t> {
    pub fn read(&self) -> Status<UuidForm> {
        let uuid = self.0;
        // SAFETY: by the pointer contract. Only the part of the union that `type` names is read.
        unsafe {
            check_version(uuid, nvmlUUID_v1)?;
            match (*uuid).r#type {
                NVML_UUID_TYPE_ASCII => {
                    let text = (&raw const (*uuid).value).cast();
                    read_text(text, NVML_DEVICE_UUID_ASCII_LEN as usize).map(UuidForm::Text)
                }
                NVML_UUID_TYPE_BINARY => Ok(UuidForm::Bytes(Uuid((*uuid).value.bytes))),
                _ => Err(INVALID_ARGUMENT),
            }
        }
    }
}

/// `text` as a fixed C string, cut if it must be.
pub fn c_array<const N: usize>(text: &str) -> [c_char; N] {
    let mut array = [0; N];
    for (slot, byte) in array[..N - 1].iter_mut().zip(text.bytes()) {
        *slot = byte as c_char;
    }
    array
}
