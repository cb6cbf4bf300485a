//! The guard around every entry point, and the order in which arguments are checked: initialised,
//! handle, pointers, struct version, enum values, support, buffer size.

use std::{
    cell::Cell,
    ffi::c_char,
    panic::{self, AssertUnwindSafe},
    sync::atomic::{
        AtomicBool,
        Ordering::{Acquire, Release},
    },
    time::SystemTime,
};

use super::{
    call::{self, Argument, Call},
    events::KEEP_WAITING,
    passthrough::{self, Route},
    pointer::{Array, Handle, Ptr},
    session,
    status::{Code, NOT_SUPPORTED, Status},
};
use omnivml::{
    Device, Result,
    gpu::return_code_text,
    internal::{background, nvidia::Library, thread},
    log,
    nvml::*,
};

/// Puts a function's body under the guard, with its pointers as the checked types of `pointer`.
///
/// `#[array(pointer, length)]` makes a pointer an `Array`. `#[list(pointer, count)]` makes the two
/// one `List`. Each states a part of the function's pointer contract.
macro_rules! entry {
    (
        $(#[doc = $doc:literal])*
        $(#[unsafe($export:ident)])?
        $(#[array($array:ident, $length:expr)])?
        $(#[list($list:ident, $count:ident)])?
        pub unsafe extern "C" fn $name:ident(
            $($argument:ident: $(*$access:ident)* $type:ident),* $(,)?
        ) -> $result:ty $body:block
    ) => {
        $(#[doc = $doc])*
        $(#[unsafe($export)])?
        pub unsafe extern "C" fn $name($($argument: $(*$access)* $type),*) -> $result {
            unsafe fn body(arguments: &[$crate::call::Argument]) -> Status {
                #[allow(unused_imports)]
                use $crate::pointer::{Array, List, Parameter};
                let &[$($argument),*] = arguments else { return Err(INVALID_ARGUMENT) };
                // SAFETY: the caller keeps the pointer contract, and nothing outlives the call.
                $(let $argument = unsafe { <$(*$access)* $type>::checked($argument.bits) };)*
                // SAFETY: as above.
                $(let $array = unsafe { Array::new($array, $length) };)?
                $(
                    // SAFETY: as above, and the body is left no other way to the count.
                    let $list = unsafe { List::new($list, $count) };
                    #[allow(unused_variables)]
                    let $count = ();
                )?
                $body
            }
            $crate::entry::guarded!($name($($argument: $(*$access)* $type),*), body, Usual)
        }
    };
}
pub(super) use entry;

/// Turns prototypes into entry points that answer NOT_SUPPORTED.
macro_rules! not_supported {
    (unsafe extern "C" {$(
        $(#[$attribute:meta])*
        pub fn $name:ident($($argument:ident: $(*$access:ident)* $type:ident),* $(,)?) -> $result:ty;
    )*}) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $(*$access)* $type),*) -> $result {
            use $crate::entry::{guarded, refuse};
            guarded!($name($($argument: $(*$access)* $type),*), refuse, Unanswered)
        }
    )*};
}
pub(super) use not_supported;

/// Hands an entry point's call to the guard. `$rule` routes it if the table has no row for it.
macro_rules! guarded {
    ($name:ident($($argument:ident: $(*$access:ident)* $type:ident),*), $body:ident, $rule:ident) => {{
        #[allow(unused_imports)]
        use $crate::{
            call::{Argument, Call, kind_of},
            passthrough::{MOST_ARGUMENTS, Route, Rule},
            pointer::Parameter,
        };
        const ROUTE: Route = Route::of(stringify!($name), Rule::$rule);
        const { assert!(<[&str]>::len(&[$(stringify!($argument)),*]) <= MOST_ARGUMENTS) };
        let arguments = [$(Argument {
            kind: kind_of!($(*$access)* $type),
            bits: Parameter::to_bits($argument),
        }),*];
        // SAFETY: these are the caller's arguments, which keep the pointer contract.
        let call = unsafe { Call::new(stringify!($name), &arguments, $body) };
        $crate::entry::guard(&call, &ROUTE)
    }};
}
pub(super) use guarded;

thread_local! {
    static IS_IN_A_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Runs a call so that it can neither end nor unwind the host, and traces it.
pub fn guard(call: &Call, route: &Route) -> nvmlReturn_t {
    thread::as_guest(|| {
        let is_nested = IS_IN_A_CALL.replace(true);
        // A signal handler has interrupted a call, which may hold a lock or be in the heap. Such
        // handlers call `exit`, and so whatever the host gave to `atexit`.
        if is_nested && !passthrough::is_calling_back() {
            return if call.name() == "nvmlShutdown" { NVML_SUCCESS } else { NVML_ERROR_IN_USE };
        }
        let result = panic::catch_unwind(AssertUnwindSafe(|| run(call, route)));
        IS_IN_A_CALL.set(is_nested);
        result.unwrap_or(NVML_ERROR_UNKNOWN)
    })
}

/// An exit handler. Energy's threads outlive a shutdown, and must not be in a vendor's library
/// when its destructors run.
/// cbindgen:ignore
pub extern "C" fn stop_threads() {
    // A signal handler may have called `exit` while this thread holds a lock.
    if !IS_IN_A_CALL.get() {
        let _ = panic::catch_unwind(|| {
            background::stop_all();
            background::wait_for_stopped();
        });
    }
}

fn run(call: &Call, route: &Route) -> nvmlReturn_t {
    static IS_SET_UP: AtomicBool = AtomicBool::new(false);
    if !IS_SET_UP.load(Acquire) {
        Library::note_that_we_have_its_name();
        // The shared object has its own copy of `std`, so a Rust host's hook is left alone.
        panic::set_hook(Box::new(|panic| log!(Warn, "{panic}")));
        IS_SET_UP.store(true, Release);
    }
    let result = match passthrough::dispatch(call, route) {
        Ok(()) => NVML_SUCCESS,
        Err(KEEP_WAITING) => return KEEP_WAITING.0,
        Err(Code(code)) => code,
    };
    let (name, arguments) = (call.name(), call.arguments());
    log!(Trace, "{name}{arguments:?} = {result} ({})", return_code_text(result).to_string_lossy());
    result
}

/// The body of a call that has no answer.
pub fn refuse(arguments: &[Argument]) -> Status {
    session::system()?;
    for handle in call::devices(arguments) {
        session::device(handle)?;
    }
    Err(NOT_SUPPORTED)
}

/// The usual call: one GPU in, one value out.
pub fn answer<T>(
    device: Handle,
    output: Ptr<T>,
    read: impl FnOnce(&Device) -> Status<T>,
) -> Status {
    let gpu = session::device(device)?;
    output.valid()?.set(read(gpu)?)
}

/// One GPU in, two values out. Neither is written unless both can be.
pub fn answer_both<T>(
    device: Handle,
    outputs: [Ptr<T>; 2],
    read: impl FnOnce(&Device) -> Status<(T, T)>,
) -> Status {
    let gpu = session::device(device)?;
    let outputs = (outputs[0].valid()?, outputs[1].valid()?);
    let (first, second) = read(gpu)?;
    outputs.0.set(first)?;
    outputs.1.set(second)
}

/// One GPU in, one string out.
pub fn answer_text(
    device: Handle,
    output: Array<c_char>,
    read: impl FnOnce(&Device) -> Result<String>,
) -> Status {
    let gpu = session::device(device)?;
    output.valid()?.set_text(&read(gpu)?)
}

/// NVML's timestamps: microseconds since 1970.
pub fn microseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64)
}
