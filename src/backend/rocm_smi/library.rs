//! This process's copy of ROCm SMI, and the calls to it. All of its C types are here.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_void},
    mem,
};

use super::locate;
use crate::{
    gpu::{EccErrors, Error, PciAddress, Result},
    machine::Dir,
    os::isolated::Isolated,
    util::{ForkLocal, log::log},
};

/// A forked child starts from nothing here, so it loads a copy of its own when it needs one.
static STATE: ForkLocal<State> = ForkLocal::new();

#[derive(Default)]
enum State {
    #[default]
    Untried,
    Absent,
    Loaded(Library),
}

pub struct Library {
    code: Isolated,
    /// From 6.0, a clock's levels may start with a deep-sleep row.
    has_deep_sleep: bool,
    is_started: bool,
    /// Each GPU's address, by ROCm SMI's index.
    gpus: Vec<Option<PciAddress>>,
}

/// A clock's levels, in hertz.
pub struct Levels {
    pub rates: Vec<u64>,
    pub current: usize,
    pub starts_with_deep_sleep: bool,
}

/// Runs `work` on the library, which is loaded and started the first time. Calls take turns.
pub fn with<T>(root: &Dir, work: impl FnOnce(&mut Library) -> Result<T>) -> Result<T> {
    let mut state = STATE.lock_or_give_up().ok_or(Error::Unavailable)?;
    if matches!(*state, State::Untried) {
        *state = match Library::load(root) {
            Some(library) => State::Loaded(library),
            None => {
                // The loader does not say if it lacked a descriptor, but the next read does.
                if root.open(".").err() == Some(Error::Exhausted) {
                    return Err(Error::Exhausted);
                }
                State::Absent
            }
        };
    }
    match &mut *state {
        State::Loaded(library) => work(library),
        _ => Err(Error::NotSupported),
    }
}

/// Makes sure that the library's list of GPUs is the machine's present one.
pub fn refresh(root: &Dir) -> Result<()> {
    let is_stale = matches!(*STATE.lock_or_give_up().ok_or(Error::Unavailable)?, State::Loaded(_));
    with(root, |library| {
        if is_stale {
            library.restart();
        }
        Ok(())
    })
}

fn check(status: u32) -> Result<()> {
    const PERMISSION: u32 = 4;
    const OUT_OF_RESOURCES: u32 = 5;
    const INTERRUPT: u32 = 12;
    const BUSY: u32 = 16;
    match status {
        0 => Ok(()),
        // ROCm SMI gives this for EACCES, and "not supported" for the driver's EPERM.
        PERMISSION => Err(Error::NoPermission),
        OUT_OF_RESOURCES => Err(Error::Exhausted),
        INTERRUPT | BUSY => Err(Error::Unavailable),
        _ => Err(Error::NotSupported),
    }
}

/// Calls `rsmi_<name>`, whose prototype is written at the call. One that is missing is unsupported.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        $library.function(concat!("rsmi_", stringify!($name))).and_then(|address| {
            type Function = unsafe extern "C" fn($($type),*) -> u32;
            // SAFETY: the prototype is that of rocm_smi.h, and every pointer is to a local that is
            // at least as large as any release's type.
            check(unsafe { mem::transmute::<*const c_void, Function>(address)($($argument),*) })
        })
    };
}

/// Declares getters of the form `rsmi_<name>(index, selectors..., &value)`.
macro_rules! getters {
    ($($name:ident($($selector:ident),*) -> $type:ty;)*) => {$(
        pub fn $name(&self, index: u32, $($selector: u32),*) -> Result<$type> {
            let mut value = <$type>::default();
            call!(self, $name(index => u32, $($selector => u32,)* &raw mut value => *mut $type))?;
            Ok(value)
        }
    )*};
}

/// Declares getters of the form `rsmi_<name>(index, buffer, length)`.
macro_rules! text_getters {
    ($($name:ident),*) => {$(
        pub fn $name(&self, index: u32) -> Result<String> {
            let mut text = [0; 256];
            call!(self, $name(index => u32, text.as_mut_ptr() => *mut u8, 255 => usize))?;
            let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
            Ok(text.to_string_lossy().into_owned())
        }
    )*};
}

/// `rsmi_frequencies_t`. Its head is the count and the present level, after a flag from 6.0 on.
#[repr(C)]
struct Frequencies<const HEAD: usize> {
    head: [u32; HEAD],
    rates: [u64; 64],
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct PageRecord {
    pub page: u64,
    pub size: u64,
    /// 0 once the page is out of use.
    pub status: u32,
}

impl Library {
    fn load(root: &Dir) -> Option<Self> {
        let candidates = locate::candidates(root);
        if candidates.is_empty() {
            return None;
        }
        let mut library = Self {
            code: Isolated::load(&candidates, "rsmi_init", |line| log!(Debug, "{line}"))?,
            has_deep_sleep: false,
            is_started: false,
            gpus: Vec::new(),
        };
        // Three numbers and a pointer.
        #[repr(C, align(8))]
        struct Version([u32; 8]);
        let mut version = Version([0; 8]);
        call!(library, version_get(&raw mut version => *mut Version)).ok()?;
        log!(Debug, "ROCm SMI's version is {:?}", &version.0[..3]);
        library.has_deep_sleep = version.0[0] >= 6;
        library.start();
        Some(library)
    }

    fn function(&self, name: &str) -> Result<*const c_void> {
        self.code.enter();
        self.code.address(name).ok_or(Error::NotSupported)
    }

    fn start(&mut self) {
        // Releases that do not know this flag ignore it.
        const THREAD_ONLY_MUTEX: u64 = 1 << 58;
        self.is_started = call!(self, init(THREAD_ONLY_MUTEX => u64)).is_ok();
        let mut count = 0;
        if !self.is_started || call!(self, num_monitor_devices(&raw mut count => *mut u32)).is_err()
        {
            log!(Warn, "ROCm SMI did not start");
        }
        let address = |id: u64| PciAddress {
            domain: (id >> 32) as u32,
            bus: (id >> 8) as u8,
            device: (id >> 3 & 31) as u8,
            // A partition's index is in the function's bits or in bits 28 to 31, by release.
            function: (id & 7 | id >> 28 & 7) as u8,
        };
        self.gpus = (0..count).map(|index| self.dev_pci_id_get(index).ok().map(address)).collect();
    }

    /// Makes ROCm SMI list the GPUs again, unless that would close descriptors
    /// that the host may since have closed and opened for itself.
    pub fn restart(&mut self) {
        if !self.code.keeps_descriptors() {
            if self.is_started {
                _ = call!(self, shut_down());
            }
            self.start();
        }
    }

    pub fn index(&self, address: PciAddress) -> Result<u32> {
        let position = self.gpus.iter().position(|gpu| *gpu == Some(address));
        position.map(|index| index as u32).ok_or(Error::NotSupported)
    }

    getters! {
        dev_pci_id_get() -> u64;
        dev_memory_total_get(kind) -> u64;
        dev_memory_usage_get(kind) -> u64;
        dev_busy_percent_get() -> u32;
        dev_memory_busy_percent_get() -> u32;
        dev_temp_metric_get(sensor, metric) -> i64;
        dev_power_ave_get(sensor) -> u64;
        dev_current_socket_power_get() -> u64;
        dev_power_cap_get(sensor) -> u64;
        dev_power_cap_default_get() -> u64;
        dev_fan_speed_get(sensor) -> i64;
        dev_fan_speed_max_get(sensor) -> u64;
        dev_fan_rpms_get(sensor) -> i64;
        dev_ecc_enabled_get() -> u64;
    }

    text_getters!(dev_serial_number_get, dev_vbios_version_get);

    /// The lowest and highest power limit, in microwatts.
    pub fn power_cap_range(&self, index: u32) -> Result<(u64, u64)> {
        let (mut min, mut max) = (0, 0);
        call!(self, dev_power_cap_range_get(
            index => u32, 0 => u32, &raw mut max => *mut u64, &raw mut min => *mut u64
        ))?;
        Ok((min, max))
    }

    /// The energy counter, and the microjoules that one count stands for.
    pub fn energy(&self, index: u32) -> Result<(u64, f32)> {
        let (mut count, mut unit, mut time) = (0, 0.0, 0);
        call!(self, dev_energy_count_get(
            index => u32, &raw mut count => *mut u64, &raw mut unit => *mut f32, &raw mut time => *mut u64
        ))?;
        Ok((count, unit))
    }

    pub fn levels(&self, index: u32, clock: u32) -> Result<Levels> {
        if self.has_deep_sleep {
            self.levels_as::<3>(index, clock)
        } else {
            self.levels_as::<2>(index, clock)
        }
    }

    fn levels_as<const HEAD: usize>(&self, index: u32, clock: u32) -> Result<Levels> {
        let mut table = Frequencies { head: [0; HEAD], rates: [0; 64] };
        let pointer = (&raw mut table).cast();
        call!(self, dev_gpu_clk_freq_get(index => u32, clock => u32, pointer => *mut c_void))?;
        let rates = table.rates.get(..table.head[HEAD - 2] as usize).ok_or(Error::NotSupported)?;
        Ok(Levels {
            rates: rates.to_vec(),
            current: table.head[HEAD - 1] as usize,
            starts_with_deep_sleep: HEAD == 3 && table.head[0].to_ne_bytes()[0] != 0,
        })
    }

    /// `block` is one bit of the mask that `dev_ecc_enabled_get` gives.
    pub fn ecc_errors(&self, index: u32, block: u64) -> Result<EccErrors> {
        let mut counts = [0; 2];
        call!(self, dev_ecc_count_get(index => u32, block => u64, &raw mut counts => *mut [u64; 2]))?;
        Ok(EccErrors { corrected: counts[0], uncorrected: counts[1] })
    }

    pub fn retired_pages(&self, index: u32) -> Result<Vec<PageRecord>> {
        let read = |records: *mut PageRecord, mut count: u32| {
            call!(self, dev_memory_reserved_pages_get(
                index => u32, &raw mut count => *mut u32, records => *mut PageRecord
            ))
            .map(|()| count)
        };
        let count = read(std::ptr::null_mut(), 0)?;
        let mut records = vec![PageRecord::default(); count as usize];
        if count > 0 {
            let filled = read(records.as_mut_ptr(), count)?;
            records.truncate(filled as usize);
        }
        Ok(records)
    }
}
