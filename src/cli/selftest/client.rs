//! The helper that reads GPUs through an NVML's C functions, as any monitor would.
//!
//! It is a process of its own so that it can be stopped: once asked for energy, the library samples
//! power for as long as it is loaded, which can keep a GPU awake.
#![allow(unsafe_code)]

use std::{
    collections::BTreeMap,
    ffi::{CStr, c_uint, c_void},
    fs::File,
    io,
    mem::{self, ManuallyDrop},
    path::Path,
    process::ExitCode,
    ptr,
    sync::mpsc::RecvTimeoutError,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::run::{Figures, Process, mebibytes};
use crate::{
    cli::{Outcome, capture::without_folders, helper},
    gpu::return_code_text,
    nvml::*,
    os::{library::Library, loader},
};

/// The first argument of the helper. The library and a JSON list of indices follow.
pub const ARGUMENT: &str = "--read-gpus";
const PERIOD: Duration = Duration::from_millis(200);

/// The first message is an [`Outcome`] with one of these for each index.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Description {
    pub bus_id: Option<String>,
    pub uuid: Option<String>,
    pub max_clock: Option<f64>,
    pub power_limit: Option<f64>,
}

/// Every later message.
#[derive(Serialize, Deserialize)]
pub struct Round {
    pub seconds: f64,
    /// One for each index that was asked for.
    pub readings: Vec<Reading>,
    /// The memory of every GPU.
    pub pools: Vec<Option<Pool>>,
}

#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub figures: Figures,
    pub energy: Option<f64>,
    pub processes: Option<Vec<Process>>,
    pub errors: BTreeMap<String, u32>,
}

/// In bytes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pool {
    pub total: u64,
    pub free: u64,
    pub used: u64,
}

type Handle = *mut c_void;

struct Nvml {
    /// Never unloaded: its threads go on running.
    library: ManuallyDrop<Library>,
    errors: BTreeMap<String, u32>,
}

/// Calls a function of the library, and gives `Some(())` if it succeeds.
macro_rules! call {
    ($nvml:expr, $name:expr $(, $argument:expr => $type:ty)*) => {{
        type Function = unsafe extern "C" fn($($type),*) -> nvmlReturn_t;
        // SAFETY: each use spells the function's type as `nvml.h` does, and passes pointers to
        // locals of the size that it writes.
        let code = unsafe {
            $nvml.library.function::<Function>($name).map(|function| function($($argument),*))
        };
        $nvml.note($name, code.unwrap_or(NVML_ERROR_FUNCTION_NOT_FOUND))
    }};
}

/// What a function writes to its last argument, if it succeeds.
macro_rules! get {
    ($nvml:expr, $name:expr, $result:ty $(, $argument:expr => $type:ty)*) => {{
        let mut value = <$result>::default();
        call!($nvml, $name $(, $argument => $type)*, &mut value => *mut $result).map(|()| value)
    }};
}

pub fn main(library: &Path, indices: &str) -> ExitCode {
    let indices: Vec<usize> = serde_json::from_str(indices).unwrap_or_default();
    let (mut nvml, handles) = match Nvml::start(library, &indices) {
        Ok(started) => started,
        Err(error) => {
            helper::say(&Outcome::<()>::Err(error));
            return ExitCode::FAILURE;
        }
    };
    let descriptions = Vec::from_iter(indices.iter().map(|&index| nvml.describe(handles[index])));
    helper::say(&Outcome::Ok(descriptions));
    nvml.errors.clear();

    let (start, orders) = (Instant::now(), helper::orders());
    loop {
        let readings = indices.iter().map(|&index| nvml.read(handles[index])).collect();
        let seconds = start.elapsed().as_millis() as f64 / 1000.0;
        let pools = handles.iter().map(|&gpu| nvml.pool(gpu)).collect();
        // Another GPU's errors are for its own test.
        nvml.errors.clear();
        helper::say(&Round { seconds, readings, pools });
        if orders.recv_timeout(PERIOD) == Err(RecvTimeoutError::Disconnected) {
            return ExitCode::SUCCESS;
        }
    }
}

fn open(path: &Path) -> io::Result<Library> {
    // SAFETY: this process exists to load it.
    unsafe {
        // ZLUDA's auditor would put its own NVML in place of any file of that name.
        if loader::is_audited() {
            Library::open_file(&File::open(path)?)
        } else {
            Library::open(path)
        }
    }
}

impl Nvml {
    /// It also gives the handles of all GPUs, among which are those with these indices.
    fn start(path: &Path, indices: &[usize]) -> Outcome<(Self, Vec<Handle>)> {
        let library = open(path).map_err(|error| without_folders(&error.to_string()))?;
        let mut nvml = Self { library: ManuallyDrop::new(library), errors: BTreeMap::new() };
        helper::announce("nvmlInit_v2");
        let count =
            call!(nvml, "nvmlInit_v2").and_then(|()| get!(nvml, "nvmlDeviceGetCount_v2", c_uint));
        let count = count.ok_or_else(|| in_words(&nvml.errors))?;
        helper::announce("a reading");
        let mut handle = |index| {
            get!(nvml, "nvmlDeviceGetHandleByIndex_v2", Handle, index => c_uint)
                .unwrap_or(ptr::null_mut())
        };
        let handles = Vec::from_iter((0..count).map(&mut handle));
        match indices.iter().find(|&&index| handles.get(index).is_none_or(|gpu| gpu.is_null())) {
            Some(index) => {
                Err(format!("it counts {count} GPUs, and has no handle for GPU {index}"))
            }
            None => Ok((nvml, handles)),
        }
    }

    fn note(&mut self, function: &str, code: nvmlReturn_t) -> Option<()> {
        match code {
            NVML_SUCCESS => return Some(()),
            NVML_ERROR_NOT_SUPPORTED => {}
            _ => drop(self.errors.insert(function.into(), code)),
        }
        None
    }

    fn describe(&mut self, gpu: Handle) -> Description {
        let text =
            |bytes: &[u8]| Some(CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()?.to_owned());
        let pci = get!(self, "nvmlDeviceGetPciInfo_v3", nvmlPciInfo_t, gpu => Handle);
        let mut uuid = [0; NVML_DEVICE_UUID_V2_BUFFER_SIZE as usize];
        let has_uuid = call!(self, "nvmlDeviceGetUUID", gpu => Handle, uuid.as_mut_ptr() => *mut u8, uuid.len() as c_uint => c_uint);
        let max_clock = get!(self, "nvmlDeviceGetMaxClockInfo", c_uint, gpu => Handle, NVML_CLOCK_GRAPHICS => c_uint);
        let limit = get!(self, "nvmlDeviceGetPowerManagementLimit", c_uint, gpu => Handle);
        Description {
            bus_id: pci.and_then(|pci| text(&pci.busId.map(|letter| letter.to_ne_bytes()[0]))),
            uuid: has_uuid.and_then(|()| text(&uuid)),
            max_clock: max_clock.map(f64::from),
            power_limit: limit.map(|milliwatts| f64::from(milliwatts) / 1000.0),
        }
    }

    fn read(&mut self, gpu: Handle) -> Reading {
        let processes = self.processes(gpu);
        let memory = self.pool(gpu).map(|pool| mebibytes(pool.used));
        let rates = get!(self, "nvmlDeviceGetUtilizationRates", nvmlUtilization_t, gpu => Handle);
        let clock = get!(self, "nvmlDeviceGetClockInfo", c_uint, gpu => Handle, NVML_CLOCK_GRAPHICS => c_uint);
        let power = get!(self, "nvmlDeviceGetPowerUsage", c_uint, gpu => Handle);
        let energy = get!(self, "nvmlDeviceGetTotalEnergyConsumption", u64, gpu => Handle);
        Reading {
            figures: Figures {
                load: rates.map(|rates| rates.gpu.into()),
                clock: clock.map(f64::from),
                power: power.map(|milliwatts| f64::from(milliwatts) / 1000.0),
                memory,
            },
            energy: energy.map(|millijoules| millijoules as f64 / 1000.0),
            processes,
            errors: mem::take(&mut self.errors),
        }
    }

    /// The first version counts as used what other programs take from shared memory.
    fn pool(&mut self, gpu: Handle) -> Option<Pool> {
        let mut memory = nvmlMemory_v2_t { version: nvmlMemory_v2, ..Default::default() };
        call!(self, "nvmlDeviceGetMemoryInfo_v2", gpu => Handle, &mut memory => *mut nvmlMemory_v2_t)?;
        Some(Pool { total: memory.total, free: memory.free, used: memory.used })
    }

    /// Those that compute come first.
    fn processes(&mut self, gpu: Handle) -> Option<Vec<Process>> {
        let mut all = self.list(gpu, "nvmlDeviceGetComputeRunningProcesses_v3", true)?;
        all.extend(
            self.list(gpu, "nvmlDeviceGetGraphicsRunningProcesses_v3", false).unwrap_or_default(),
        );
        Some(all)
    }

    fn list(&mut self, gpu: Handle, function: &str, computes: bool) -> Option<Vec<Process>> {
        const ROOM: c_uint = 4096;
        let empty = nvmlProcessInfo_v2_t {
            pid: 0,
            usedGpuMemory: 0,
            gpuInstanceId: 0,
            computeInstanceId: 0,
        };
        let (mut count, mut records) = (ROOM, vec![empty; ROOM as usize]);
        call!(self, function, gpu => Handle, &mut count => *mut c_uint, records.as_mut_ptr() => *mut nvmlProcessInfo_v2_t)?;
        let process = |record: &nvmlProcessInfo_v2_t| {
            let is_known = record.usedGpuMemory != NVML_VALUE_NOT_AVAILABLE as u64;
            let memory = if is_known { Some(mebibytes(record.usedGpuMemory)) } else { None };
            Process { pid: record.pid, memory, computes }
        };
        Some(records.iter().take(count as usize).map(process).collect())
    }
}

/// Functions and their return codes, for people.
pub fn in_words(errors: &BTreeMap<String, u32>) -> String {
    let one = |(function, &code)| format!("{function} gives {:?}", return_code_text(code));
    Vec::from_iter(errors.iter().map(one)).join(", ")
}
