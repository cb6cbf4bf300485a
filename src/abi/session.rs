//! The init count, the published snapshot of the machine, and the handles into it.
//!
//! Queries take no lock: they load a pointer to a snapshot that is never changed or freed.

use std::{
    collections::HashMap,
    ptr,
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering},
};

use super::{
    entry, event_handles,
    pointer::Handle,
    status::{Code, INVALID_ARGUMENT, Status},
};
use omnivml::{
    Device, Error, Settings, System,
    gpu::{PciAddress, Uuid},
    internal::{Conditions, Discovery},
    internal::{ForkLocal, background, log, thread},
    nvml::*,
};

const MAX_HANDLES: usize = 8192;

/// A handle is the address of an element here, so it is no other library's. None is ever touched.
static HANDLES: [AtomicU64; MAX_HANDLES] = [const { AtomicU64::new(0) }; MAX_HANDLES];
static COUNT: AtomicUsize = AtomicUsize::new(0);
static SNAPSHOT: AtomicPtr<Snapshot> = AtomicPtr::new(ptr::null_mut());
/// The one that was made last, which knows every handle. An older one may be back in use.
static NEWEST: AtomicPtr<Snapshot> = AtomicPtr::new(ptr::null_mut());
/// Held while the count changes. Discovery and NVIDIA's library call the loader, so they run
/// outside it: see the lock order in `os/fork.rs`.
static LIFE_CYCLE: ForkLocal<()> = ForkLocal::new();

/// What makes a GPU the same one in the next snapshot: its address, its ids, and the board's own
/// UUID if it has one.
type GpuKey = (PciAddress, u32, u32, Option<Uuid>);

struct Snapshot {
    found: Discovery,
    /// The one that was made before it.
    older: Option<&'static Snapshot>,
    /// The handle of every GPU that this process has ever listed.
    handles: HashMap<GpuKey, usize>,
    /// The GPU behind each handle, unless it has gone.
    devices: Vec<Option<Device>>,
}

fn key(device: &Device) -> GpuKey {
    let pci = device.pci();
    (pci.address, pci.combined_id(), pci.combined_subsystem_id(), device.identity().uuid)
}

impl Snapshot {
    fn create(found: Discovery) -> Status<&'static Self> {
        let older = newest();
        let mut handles = older.map(|older| older.handles.clone()).unwrap_or_default();
        let mut devices = vec![None; handles.len()];
        for device in found.system.devices() {
            let handle = *handles.entry(key(device)).or_insert(devices.len());
            devices.resize(handles.len(), None);
            devices[handle] = Some(device.clone());
        }
        if handles.len() > MAX_HANDLES {
            return Err(Error::Exhausted.into());
        }
        let snapshot = Box::leak(Box::new(Self { found, older, handles, devices }));
        NEWEST.store(snapshot, Ordering::Release);
        Ok(snapshot)
    }

    /// One that has the same list, made since the hardware last changed.
    fn find(found: &Discovery) -> Option<&'static Self> {
        std::iter::successors(newest(), |snapshot| snapshot.older)
            .take_while(|snapshot| snapshot.found.has_hardware_of(found))
            .find(|snapshot| snapshot.found.has_list_of(found))
    }
}

fn latest() -> Option<&'static Snapshot> {
    // SAFETY: the pointer is null or comes from `Box::leak`.
    unsafe { SNAPSHOT.load(Ordering::Acquire).as_ref() }
}

fn newest() -> Option<&'static Snapshot> {
    // SAFETY: the pointer is null or comes from `Box::leak`.
    unsafe { NEWEST.load(Ordering::Acquire).as_ref() }
}

fn current() -> Status<&'static Snapshot> {
    let is_initialized = COUNT.load(Ordering::Acquire) > 0;
    match latest() {
        Some(snapshot) if is_initialized => Ok(snapshot),
        _ => Err(Code(NVML_ERROR_UNINITIALIZED)),
    }
}

/// `flags` are those of `nvmlInitWithFlags`.
pub fn init(flags: u32) -> Status {
    loop {
        let held = LIFE_CYCLE.lock();
        if let Ok(system) = system() {
            COUNT.fetch_add(1, Ordering::AcqRel);
            drop(held);
            return Ok(system.nvidia.init_again(flags).inspect_err(|_| _ = leave())?);
        }
        let (settings, last) = (load_settings()?, latest());
        drop(held);

        let found = find_gpus(settings, flags, last)?;
        let held = LIFE_CYCLE.lock();
        if system().is_err() && latest().map(ptr::from_ref) == last.map(ptr::from_ref) {
            let snapshot = match found {
                Found::New(discovery) => Snapshot::create(discovery)?,
                Found::Known(snapshot, Some(ref discovery)) => {
                    snapshot.found.carry_on_from(discovery);
                    snapshot
                }
                Found::Known(snapshot, None) => snapshot,
            };
            snapshot.found.system.begin_session(last.map(|last| &last.found.system));
            SNAPSHOT.store(ptr::from_ref(snapshot).cast_mut(), Ordering::Release);
            COUNT.fetch_add(1, Ordering::AcqRel);
            drop(held);
            background::wait_for_stopped();
            return Ok(());
        }
        // Another thread was first. A discovery undoes its own init when it is dropped.
        drop(held);
        if let Found::Known(snapshot, _) = found {
            let _ = snapshot.found.system.nvidia.shutdown();
        }
    }
}

/// A setting that cannot be understood is the one thing that the library prints unasked.
fn load_settings() -> Status<Settings> {
    Settings::load().map_err(|error| {
        if error.is_exhaustion {
            return Error::Exhausted.into();
        }
        log::print(format_args!("{error}"));
        Code(NVML_ERROR_UNKNOWN)
    })
}

/// What a first init is to publish. Either way NVIDIA's library has gained one init for it.
enum Found {
    /// A snapshot that still holds, with the discovery that it took to tell, if any.
    Known(&'static Snapshot, Option<Discovery>),
    New(Discovery),
}

fn find_gpus(settings: Settings, flags: u32, last: Option<&'static Snapshot>) -> Status<Found> {
    let conditions = Conditions::now(settings);
    let usable = |system: &System| match system.check_driver() {
        Err(Error::NoDriver) if flags & NVML_INIT_FLAG_NO_GPUS != 0 => Ok(()),
        result => result,
    };
    if let Some(last) = last
        && last.found.is_current(&conditions)
        && usable(&last.found.system).is_ok()
        && last.found.system.nvidia.resume(flags)
    {
        return Ok(Found::Known(last, None));
    }
    let discovery = Discovery::new(conditions, flags, last.map(|last| &last.found))?;
    usable(&discovery.system)?;
    // A launcher may set another variable before each init. Only a new list is worth the memory.
    Ok(match Snapshot::find(&discovery) {
        Some(same) if same.found.system.nvidia.resume(flags) => Found::Known(same, Some(discovery)),
        _ => Found::New(discovery),
    })
}

pub fn shutdown() -> Status {
    static KEEPS_NVIDIA: AtomicBool = AtomicBool::new(false);
    let system = leave()?;
    // One of that library's inits is kept for good if energy is measured through it.
    if system.samples_through_nvidia() && !KEEPS_NVIDIA.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    Ok(system.nvidia.shutdown()?)
}

/// Takes one from the count.
fn leave() -> Status<&'static System> {
    static HAS_EXIT_HANDLER: AtomicBool = AtomicBool::new(false);
    let held = LIFE_CYCLE.lock();
    let system = system()?;
    if COUNT.fetch_sub(1, Ordering::AcqRel) == 1 {
        event_handles::free_all();
        system.end_session();
        drop(held);
        system.release();
        if !HAS_EXIT_HANDLER.swap(true, Ordering::Relaxed) {
            thread::at_exit(entry::stop_threads);
        }
    }
    Ok(system)
}

pub fn system() -> Status<&'static System> {
    Ok(&current()?.found.system)
}

pub fn settings() -> Status<&'static Settings> {
    Ok(&current()?.found.settings)
}

/// Whether a handle is one of ours, or a corruption of one.
pub fn is_own(handle: Handle) -> bool {
    handle.address().wrapping_sub(HANDLES.as_ptr().addr()) < size_of_val(&HANDLES)
}

/// The GPU behind a handle, which is NVIDIA's own for a GPU of NVIDIA's library.
pub fn device(handle: Handle) -> Status<&'static Device> {
    let snapshot = current()?;
    let offset = handle.address().wrapping_sub(HANDLES.as_ptr().addr());
    let index = offset / size_of::<AtomicU64>();
    let is_aligned = offset.is_multiple_of(size_of::<AtomicU64>());
    match snapshot.devices.get(index) {
        Some(Some(device)) if is_aligned => Ok(device),
        _ if is_aligned && newest().is_some_and(|newest| index < newest.handles.len()) => {
            Err(Error::Lost.into())
        }
        _ => {
            let is_it = |device: &&Device| {
                snapshot.found.system.nvidia.handle(device) == Some(Ok(handle.address()))
            };
            snapshot.found.system.devices().iter().find(is_it).ok_or(INVALID_ARGUMENT)
        }
    }
}

/// A GPU's handle. One of ours stays the same for the life of the process.
pub fn handle(device: &Device) -> Status<nvmlDevice_t> {
    let snapshot = current()?;
    if let Some(theirs) = snapshot.found.system.nvidia.handle(device) {
        return Ok(ptr::with_exposed_provenance_mut(theirs?));
    }
    let index = *snapshot.handles.get(&key(device)).ok_or(Error::Lost)?;
    Ok(HANDLES[index].as_ptr().cast())
}

/// Fails for the calls that NVIDIA retired in driver 590, if that is what we claim to be.
pub fn unless_deprecated() -> Status {
    if system()?.versions().has_retired_calls() { Err(Code(NVML_ERROR_DEPRECATED)) } else { Ok(()) }
}
