//! C functions that wait, and in which the host can cancel its thread.
//!
//! A cancellation unwinds the stack, which Rust does not define for its own frames. So the function
//! that sleeps is a few instructions of assembly, and the Rust code that it calls has returned by
//! then. Only Linux on x86-64 and 64-bit Arm has that version; elsewhere a wait runs to its end.

use std::{
    mem::MaybeUninit,
    time::{Duration, Instant},
};

/// What a look gives if it wants to be called again after [`Wait::pause`].
pub const AGAIN: u32 = u32::MAX;

/// A wait in progress. The assembly has 48 bytes for it.
#[repr(C)]
pub struct Wait {
    /// A `timespec`.
    pause: [u64; 2],
    start: Instant,
}

const _: () = assert!(size_of::<Wait>() <= 48);

impl Wait {
    pub extern "C" fn begin(place: &mut MaybeUninit<Self>) -> &mut Self {
        place.write(Self { pause: [0; 2], start: Instant::now() })
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn set_pause(&mut self, length: Duration) {
        self.pause = [length.as_secs(), length.subsec_nanos().into()];
    }

    pub fn pause(&self) -> Duration {
        Duration::new(self.pause[0], self.pause[1] as u32)
    }
}

/// Defines a function of up to three integer or pointer arguments, whose body is `look; code`. It
/// calls `look(&mut Wait, arguments..)` until that gives anything but [`AGAIN`], and sleeps between
/// the calls. It returns `code` if a signal handler interrupts the sleep.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[macro_export]
#[doc(hidden)]
macro_rules! waiting_function {
    (
        $(#[$($attribute:tt)*])*
        pub unsafe extern "C" fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty {
            $look:path; $interrupted:path
        }
    ) => {
        $(#[$($attribute)*])*
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            std::arch::naked_asm!(
                ".cfi_startproc",
                $crate::waiting_loop!(),
                ".cfi_endproc",
                begin = sym $crate::internal::wait::Wait::begin,
                look = sym $look,
                interrupted = const $interrupted,
            )
        }
    };
}

/// The stack has the `Wait`, then the arguments. The 1 is `CLOCK_MONOTONIC`.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[macro_export]
#[doc(hidden)]
macro_rules! waiting_loop {
    () => {
        "sub rsp, 72; .cfi_adjust_cfa_offset 72
        mov [rsp + 48], rdi; mov [rsp + 56], rsi; mov [rsp + 64], rdx
        mov rdi, rsp; call {begin}
        2: mov rdi, rsp; mov rsi, [rsp + 48]; mov rdx, [rsp + 56]; mov rcx, [rsp + 64]; call {look}
        cmp eax, -1; jne 3f
        mov edi, 1; mov esi, 0; mov rdx, rsp; mov ecx, 0; call clock_nanosleep@PLT
        test eax, eax; jz 2b
        mov eax, {interrupted}
        3: add rsp, 72; .cfi_adjust_cfa_offset -72
        ret"
    };
}

/// The same, with the return address after the arguments.
#[cfg(all(target_os = "linux", target_arch = "aarch64"))]
#[macro_export]
#[doc(hidden)]
macro_rules! waiting_loop {
    () => {
        "sub sp, sp, #80; .cfi_def_cfa_offset 80
        stp x0, x1, [sp, #48]; stp x2, x30, [sp, #64]; .cfi_offset x30, -8
        mov x0, sp; bl {begin}
        2: mov x0, sp; ldp x1, x2, [sp, #48]; ldr x3, [sp, #64]; bl {look}
        cmn w0, #1; b.ne 3f
        mov w0, #1; mov w1, #0; mov x2, sp; mov x3, #0; bl clock_nanosleep
        cbz w0, 2b
        mov w0, #{interrupted}
        3: ldr x30, [sp, #72]; add sp, sp, #80; .cfi_def_cfa_offset 0; .cfi_restore x30
        ret"
    };
}

/// The same function in Rust.
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[macro_export]
#[doc(hidden)]
macro_rules! waiting_function {
    (
        $(#[$($attribute:tt)*])*
        pub unsafe extern "C" fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty {
            $look:path; $interrupted:path
        }
    ) => {
        $(#[$($attribute)*])*
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            use $crate::internal::{thread::as_guest, wait};
            let mut place = std::mem::MaybeUninit::uninit();
            let wait = wait::Wait::begin(&mut place);
            loop {
                // SAFETY: the arguments are the caller's.
                match unsafe { $look(wait, $($argument),*) } {
                    wait::AGAIN => as_guest(|| std::thread::sleep(wait.pause())),
                    result => return result,
                }
            }
        }
    };
}
