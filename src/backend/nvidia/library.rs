//! NVIDIA's library in this process: loading it, its init count, and calls by name.
#![allow(unsafe_code)]

use std::{
    cell::Cell,
    ffi::c_void,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use once_cell::race::OnceBox;

use super::{driver::Driver, locate};
use crate::{
    gpu::{Error, Result},
    machine::Dir,
    nvml::*,
    os::{self, loader, names, paths, process},
    util::{ForkLocal, log::log},
};

/// No NVML function has more arguments, and each is an integer or a pointer. On the architectures
/// that NVIDIA's driver exists for they all travel in registers, so one signature serves every call.
pub const MOST_ARGUMENTS: usize = 6;
const HAS_DRIVER: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> usize;

/// How deep calls into the library may nest. Its calls to its own exports can reach ours and come
/// back, but a wrapper that only ever leads back to us must end in an error.
const MOST_NESTED: u32 = 8;
/// Well over the number of names.
const SLOTS: usize = 1024;
const MISSING: usize = 1;

/// It is loaded once and stays, because callers keep its handles and strings.
static LOADED: OnceBox<Library> = OnceBox::new();

thread_local! {
    /// How many calls into the library this thread is in.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Runs code that may call our exports in turn.
fn nested<T>(call: impl FnOnce() -> T) -> T {
    struct Leave(u32);
    impl Drop for Leave {
        fn drop(&mut self) {
            DEPTH.set(self.0);
        }
    }
    let _leave = Leave(DEPTH.replace(DEPTH.get() + 1));
    call()
}

pub struct Library {
    pub path: PathBuf,
    file: os::library::Library,
    /// A table from a name's address to the function's, filled without a lock.
    symbols: Vec<(AtomicUsize, AtomicUsize)>,
    /// Our inits that no shutdown has undone, and the fork generation of the first.
    inits: AtomicUsize,
    generation: AtomicUsize,
    is_revived: ForkLocal<bool>,
}

static WE_HAVE_ITS_NAME: AtomicBool = AtomicBool::new(false);

impl Library {
    pub fn loaded() -> Option<&'static Self> {
        LOADED.get()
    }

    /// The library, if the machine under `root` has a use for it and the process can load it.
    pub fn find(root: &Dir) -> Option<&'static Self> {
        if !HAS_DRIVER || Driver::on(root) == Driver::Absent {
            return None;
        }
        let first = || locate::candidates(root).find_map(Self::open).map(Box::new).ok_or(());
        nested(|| LOADED.get_or_try_init(first).ok())
    }

    fn open(path: PathBuf) -> Option<Self> {
        // ZLUDA's auditor redirects any name that ends as the SONAME does.
        let file = if loader::is_audited() && path.ends_with(names::NVML) {
            load_by_descriptor(&path)?
        } else {
            // SAFETY: the file is one that the loader would have given the host, were we absent.
            let file = logged(&path, unsafe { os::library::Library::open(&path) })?;
            let holder = loader::path_of(file.own_address("nvmlInit_v2")?);
            if holder.and_then(|holder| paths::canonical(&holder).ok()).as_ref() == Some(&path) {
                file
            } else {
                load_by_descriptor(&path)?
            }
        };
        file.own_address("nvmlInit_v2")?;
        log!(Debug, "NVIDIA's library is {}", path.display());
        Some(Self {
            path,
            file,
            symbols: (0..SLOTS).map(|_| Default::default()).collect(),
            inits: AtomicUsize::new(0),
            generation: AtomicUsize::new(0),
            is_revived: ForkLocal::new(),
        })
    }

    /// Says that this code runs in the shared object that is loaded under NVML's name, and not in
    /// a program.
    pub fn note_that_we_have_its_name() {
        WE_HAVE_ITS_NAME.store(true, Relaxed);
    }

    /// Whether this thread is loading or calling the library, so that a call which reaches our
    /// exports is the library's own, or that of a layer around it.
    pub fn is_calling() -> bool {
        DEPTH.get() > 0
    }

    /// A function's address. A GPU-sharing layer such as HAMi preloads a `dlsym` that gives its own
    /// functions, which call whichever library has NVML's name.
    fn look_up(&self, name: &str) -> Option<usize> {
        let own = self.file.own_address(name)?;
        if WE_HAVE_ITS_NAME.load(Relaxed) {
            // That library is this one: the layer has seen the call, and would only send it back.
            Some(own)
        } else {
            // A program of ours is the layer's client, and must show the share that it grants.
            self.file.address(name)
        }
    }

    /// As [`look_up`](Self::look_up), from a hash table that is keyed by where the name is stored.
    fn symbol(&self, name: &'static str) -> Option<usize> {
        let key = name.as_ptr().addr() ^ name.len().rotate_right(8);
        for step in 0..SLOTS {
            let (owner, value) = &self.symbols[key.wrapping_add(step) % SLOTS];
            if owner.load(Relaxed) == 0 {
                let _ = owner.compare_exchange(0, key, Relaxed, Relaxed);
            }
            if owner.load(Relaxed) != key {
                continue;
            }
            if value.load(Relaxed) == 0 {
                value.store(self.look_up(name).unwrap_or(MISSING), Relaxed);
            }
            let address = value.load(Relaxed);
            return if address == MISSING { None } else { Some(address) };
        }
        self.look_up(name)
    }

    /// Calls a function and gives its result as a word, unless this release lacks the function or
    /// calls are nested too deep.
    ///
    /// # Safety
    ///
    /// The arguments must be what NVML's function of that name takes.
    pub unsafe fn call_raw(&self, name: &'static str, arguments: &[usize]) -> Option<usize> {
        if DEPTH.get() >= MOST_NESTED {
            return None;
        }
        let address = std::ptr::with_exposed_provenance::<c_void>(self.symbol(name)?);
        let [a, b, c, d, e, f]: [usize; MOST_ARGUMENTS] =
            std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        // SAFETY: by the caller's promise and the note on `MOST_ARGUMENTS`.
        Some(nested(|| unsafe {
            std::mem::transmute::<*const c_void, Function>(address)(a, b, c, d, e, f)
        }))
    }

    /// As [`call_raw`](Self::call_raw), for a return code. If a fork has cost the library its
    /// inits, they are made again.
    ///
    /// # Safety
    ///
    /// As for `call_raw`.
    pub unsafe fn call(&self, name: &'static str, arguments: &[usize]) -> Option<nvmlReturn_t> {
        if DEPTH.get() >= MOST_NESTED {
            log!(Warn, "{name}: {} keeps calling omnivml back", self.path.display());
            return Some(NVML_ERROR_UNKNOWN);
        }
        // SAFETY: by the caller's promise.
        let call = || unsafe { self.call_raw(name, arguments) }.map(|word| word as u32);
        match call() {
            Some(NVML_ERROR_UNINITIALIZED) if self.revive() => call(),
            code => code,
        }
    }

    fn revive(&self) -> bool {
        let inits = self.inits.load(Relaxed);
        if inits == 0
            || self.generation.load(Relaxed) == process::fork_generation()
            || DEPTH.get() > 0
        {
            return false;
        }
        let Some(mut is_revived) = self.is_revived.lock_or_give_up() else { return false };
        if !*is_revived {
            // SAFETY: the function takes nothing.
            let init = || unsafe { self.call_raw("nvmlInit_v2", &[]) }.map(|word| word as u32);
            *is_revived = (0..inits).all(|_| init() == Some(NVML_SUCCESS));
        }
        *is_revived
    }

    /// Adds one to the library's init count. `flags` are those of `nvmlInitWithFlags`.
    pub fn init(&self, flags: u32) -> Result<()> {
        let name = if flags == 0 { "nvmlInit_v2" } else { "nvmlInitWithFlags" };
        // SAFETY: the one takes the flags, and the other nothing.
        match unsafe { self.call(name, &[flags as usize]) } {
            Some(NVML_SUCCESS) => {}
            code => return Err(Error::from_nvml(code.unwrap_or(NVML_ERROR_FUNCTION_NOT_FOUND))),
        }
        if self.inits.fetch_add(1, Relaxed) == 0 {
            self.generation.store(process::fork_generation(), Relaxed);
        }
        Ok(())
    }

    /// Undoes one `init`.
    pub fn shutdown(&self) -> Result<()> {
        if self.inits.load(Relaxed) == 0 {
            return Err(Error::from_nvml(NVML_ERROR_UNINITIALIZED));
        }
        let result = self.nvmlShutdown();
        self.inits.fetch_sub(1, Relaxed);
        result
    }
}

/// Loads a file whatever the loader would make of its name.
fn load_by_descriptor(path: &Path) -> Option<os::library::Library> {
    let file = Dir::new(path.parent()?).open(path.file_name()?.to_str()?).ok()?;
    // SAFETY: as in `Library::open`.
    logged(path, unsafe { os::library::Library::open_file(&file) })
}

fn logged<T>(path: &Path, result: std::io::Result<T>) -> Option<T> {
    result.inspect_err(|error| log!(Debug, "{}: {error}", path.display())).ok()
}
