//! A power management log: the driver samples a card's sensors into memory that it shares with us.
//!
//! A log belongs to the device that it was started on. Ours has its own, so it is no other
//! program's, and Windows destroys it at the latest with the process.
#![allow(unsafe_code)]

use std::{
    ptr,
    sync::Arc,
    time::{Duration, Instant, UNIX_EPOCH},
};

use super::context::{Context, Handle, check};
use crate::{
    backend::wddm::{
        reply::{self, nonzero},
        transport::kernel32,
    },
    gpu::{Error, Result},
    util::time,
};

/// The shortest that AMD's own overlay offers.
const PERIOD_MILLISECONDS: u32 = 250;
/// By how much a sample may be late.
const PATIENCE: Duration = Duration::from_secs(2);

/// `ADLPMLogStartInput`. `ADLPMLogSupportInfo` has the same size and the same list.
#[repr(C)]
struct Sensors {
    ids: [u16; 256],
    period: u32,
    reserved: [u32; 15],
}

type Support = unsafe extern "C" fn(Handle, i32, *mut Sensors) -> i32;
type Create = unsafe extern "C" fn(Handle, i32, *mut u32) -> i32;
type Start = unsafe extern "C" fn(Handle, i32, *mut Sensors, *mut [usize; 8], u32) -> i32;
type Stop = unsafe extern "C" fn(Handle, i32, u32) -> i32;
type Destroy = unsafe extern "C" fn(Handle, u32) -> i32;

/// Dropping it stops it.
pub struct Log {
    context: Arc<Context>,
    row: i32,
    device: u32,
    /// Of its `ADLPMLogData`, once it runs.
    address: Option<usize>,
    /// The last sample's own time, or 0, and since when it has been there.
    stamp: u64,
    since: Instant,
}

/// Whether a stamp is about now. It is a `FILETIME` in local time, and LibreHardwareMonitor has seen
/// garbage in logs whose stamp is further off.
fn is_plausible(stamp: u64) -> bool {
    const SECONDS_BEFORE_1970: u64 = 11_644_473_600;
    let now = time::wall_clock().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    (stamp / 10_000_000).abs_diff(now + SECONDS_BEFORE_1970) < 48 * 3600
}

impl Log {
    pub fn start(context: &Arc<Context>, row: i32) -> Result<Self> {
        let mut sensors = Sensors { ids: [0; 256], period: 0, reserved: [0; 15] };
        let (mut device, mut output) = (0, [0; 8]);
        // SAFETY: the context is live, and the types are those of ADL's reference.
        unsafe {
            let support: Support = context.function("ADL2_Adapter_PMLog_Support_Get")?;
            let create: Create = context.function("ADL2_Device_PMLog_Device_Create")?;
            let start: Start = context.function("ADL2_Adapter_PMLog_Start")?;
            check(support(context.handle, row, &mut sensors))?;
            // The list ends with a zero.
            nonzero(sensors.ids[0])?;
            sensors.ids[255] = 0;
            check(create(context.handle, row, &mut device))?;
            let (context, since) = (context.clone(), time::now());
            let mut log = Self { context, row, device, address: None, stamp: 0, since };
            (sensors.period, sensors.reserved) = (PERIOD_MILLISECONDS, [0; 15]);
            check(start(log.context.handle, row, &mut sensors, &mut output, device))?;
            log.address = Some(output[0]);
            Ok(log)
        }
    }

    /// The latest sample, or `None` while the first is awaited. If that never comes the log is
    /// `NotSupported`, and if a later one does not it is `Lost`, as after a restart of the driver.
    pub fn sample(&mut self) -> Result<Option<Vec<u8>>> {
        let data = self.copy().unwrap_or_default();
        let stamp = reply::u64_at(&data, 8).unwrap_or(0);
        if stamp != self.stamp && is_plausible(stamp) {
            (self.stamp, self.since) = (stamp, time::now());
        }
        // The driver may sample more slowly than we asked.
        let period = Duration::from_millis(reply::u32_at(&data, 4).unwrap_or(0).min(5000).into());
        match (self.stamp, time::since(self.since) > period + PATIENCE) {
            (0, true) => Err(Error::NotSupported),
            (_, true) => Err(Error::Lost),
            _ => Ok(if is_plausible(stamp) { Some(data) } else { None }),
        }
    }

    fn copy(&self) -> Option<Vec<u8>> {
        // A driver that is being replaced takes the memory with it.
        let address = self.address.filter(|&it| it.is_multiple_of(4) && kernel32::is_mapped(it))?;
        let data = ptr::with_exposed_provenance::<u32>(address);
        // SAFETY: they are words of the running log, which the driver writes as we read.
        let words = (0..reply::SAMPLED_LOG / 4).map(|at| unsafe { data.add(at).read_volatile() });
        Some(words.flat_map(u32::to_le_bytes).collect())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let context = &self.context;
        // SAFETY: the types are those of ADL's reference, and the device is not used again.
        unsafe {
            if self.address.is_some()
                && let Ok(stop) = context.function::<Stop>("ADL2_Adapter_PMLog_Stop")
            {
                stop(context.handle, self.row, self.device);
            }
            if let Ok(destroy) = context.function::<Destroy>("ADL2_Device_PMLog_Device_Destroy") {
                destroy(context.handle, self.device);
            }
        }
    }
}
