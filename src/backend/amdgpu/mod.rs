//! AMD GPUs on the `amdgpu` driver, read from sysfs and KFD. No part of ROCm is needed.

mod apu;
pub mod clock_table;
pub mod control;
mod cost;
mod discover;
pub mod hip;
pub mod kfd;
mod kfd_processes;
mod memory;
pub mod metrics;
mod package;
mod pcie;
mod peers;
mod power_cap;
mod privacy;
mod processes;
pub mod ras;
mod sensors;
mod throttle;

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize},
    },
    time::Duration,
};

use control::fan_curve::Curve;
pub use discover::discover;
use kfd::{Kfd, Node, Pool};
use once_cell::race::OnceBox;

use super::{
    Backend,
    amd::{limits, names, uuid},
};
use crate::{
    gpu::*,
    machine::{Dir, drm::Card, hwmon::Hwmon, procfs::Procfs, remember},
};

pub const BACKEND: Backend = Backend {
    fingerprint: hip::fingerprint,
    is_node: kfd::is_node,
    parse_uuid: uuid::parse,
    support: super::support::Support {
        findings: hip::diagnose::findings,
        runtime: Some(hip::diagnose::API),
        redact_file: privacy::redact_file,
        redact_uuid: privacy::redact_uuid,
        table_folders: &names::FOLDERS,
        ..super::support::Support::NONE
    },
    ..Backend::new("amdgpu", discover)
};

/// The driver's autosuspend delay, for when sysfs does not give it.
const AUTOSUSPEND_DELAY: Duration = Duration::from_secs(5);

/// What all AMD GPUs of a machine share.
struct Platform {
    root: Dir,
    procfs: Arc<Procfs>,
    kfd: Kfd,
    kfd_processes: kfd_processes::KfdProcesses,
    /// The HIP that this process has or would load.
    hip_library: Option<PathBuf>,
    /// Each KFD node with its PCI identity, to name the far ends of links.
    nodes: Vec<(Node, PciInfo)>,
}

/// A whole GPU, or one partition. A partition has its own memory, load and clock; its other
/// sensors are those of its package.
struct AmdGpu {
    identity: Identity,
    platform: Arc<Platform>,
    card: Card,
    hwmon: Hwmon,
    /// Absent where HIP does not support the GPU or cannot see it.
    node: Option<Node>,
    /// Into how many partitions its card is split: 1 for a whole GPU.
    partitions: u32,
    /// Whether its driver gives no load, as on a shared virtual function.
    measures_no_load: bool,
    twin: Option<package::Twin>,
    limits: limits::Limits,
    has_north_bridge: OnceBox<bool>,
    measures_graphics_apart: OnceBox<bool>,
    /// Whether fdinfo is known to have busy times, as from Linux 5.19.
    has_busy_times: AtomicBool,
    /// KFD's number for it, a hash of what it is and where.
    gpu_id: OnceBox<u32>,
    pool: OnceBox<Pool>,
    layout: OnceBox<memory::Layout>,
    /// The hwmon channel of each [`Sensor`].
    channels: [OnceBox<u32>; 3],
    /// 1 if the GPU has `power1_input` but no `power1_average`.
    power_file: AtomicUsize,
    power_cap: power_cap::PowerCap,
    residency: throttle::Residency,
}

impl AmdGpu {
    fn dir(&self) -> &Dir {
        &self.card.pci.dir
    }

    fn node(&self) -> Result<&Node> {
        self.node.as_ref().ok_or(Error::NotSupported)
    }

    fn node_number(&self) -> Result<u32> {
        self.platform.kfd.number_of(self.node()?).ok_or(Error::NotSupported)
    }

    fn pool(&self) -> Result<Pool> {
        remember(&self.pool, || self.platform.kfd.pool(self.node_number()?))
    }

    fn gfx_target(&self) -> u32 {
        self.node.as_ref().and_then(|node| node.gfx_target).unwrap_or(0)
    }

    fn is_partition(&self) -> bool {
        self.partitions > 1
    }

    fn is_virtual_function(&self) -> bool {
        discover::is_virtual_function(&self.card, self.identity.pci.device_id)
    }

    /// Instincts and Navi 24 only decode.
    fn has_encoder(&self) -> bool {
        !self.is_instinct() && self.gfx_target() != 100_304
    }

    /// The RX 6000 series: Navi 21 to 24.
    fn is_rdna_2_card(&self) -> bool {
        matches!(self.gfx_target(), 100_300..=100_302 | 100_304)
    }

    /// MI100 and later: gfx908, gfx90a, gfx94x, gfx95x and gfx125x.
    fn is_instinct(&self) -> bool {
        match self.gfx_target() {
            90008 | 90010 | 90400..100_000 | 120_500..120_600 => true,
            // Of the chips after RDNA 4, those that can be partitioned.
            120_100.. => self.dir().has(package::MODE_FILE),
            _ => false,
        }
    }
}

impl Gpu for AmdGpu {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        let chip = self.node.as_ref().and_then(Node::gfx_name);
        let hip = self.platform.hip_library.as_deref();
        names::name(&self.platform.root, &self.card.pci, &self.identity.pci, chip.as_deref(), hip)
    }

    fn sums_processes_for(&self, engine: Engine) -> bool {
        match engine {
            Engine::Graphics => self.measures_no_load,
            Engine::Encoder => self.has_encoder(),
            Engine::Decoder => true,
            // Up to Vega 20, cards have an older video block, with no engine for JPEG.
            Engine::Jpeg => !matches!(self.gfx_target(), 1..=90_000 | 90_004 | 90_006),
            Engine::Memory | Engine::Video => false,
        }
    }

    fn cost(&self, reading: Reading) -> Cost {
        cost::of(self, reading)
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        cost::has(self, reading)
    }

    fn caveats(&self) -> Vec<String> {
        let own_load = || self.partition_metric(|table| table.busy(metrics::Field::DieBusy));
        let mut caveats = Vec::new();
        // Only an MI300 has partitions, and it never sleeps.
        if self.is_partition() && own_load().is_err() {
            caveats.push(
                "Its load is that of the whole package. A partition's own needs Linux 6.13 or \
                 ROCm 6.3's driver, and recent firmware."
                    .into(),
            );
        }
        if self.is_apu() && self.measures_graphics_apart() == Ok(false) {
            caveats.push(
                "Its power and energy include the CPU's, as the firmware does not measure them apart."
                    .into(),
            );
        }
        if self.measures_no_load {
            caveats.push(
                "Its driver measures no load, so that is the sum of the processes that you may \
                 see. HIP's work counts as the share of the compute units that it holds."
                    .into(),
            );
        } else if self.node.is_some() && self.kfd_memory().is_ok_and(|held| !held.is_empty()) {
            caveats.push(
                "A HIP process's load is derived: it is shared out from the GPU's, as the kernel \
                 does not time HIP's work."
                    .into(),
            );
        }
        caveats
    }

    fn rated_megahertz(&self) -> Option<(u32, u32)> {
        // These cards' tables start at 500 MHz, and take the firmware ten messages to print.
        if !self.is_rdna_2_card() {
            return None;
        }
        Some((500, self.rated_clock(Clock::Graphics).ok()?.megahertz()))
    }

    fn has_held_clocks(&self) -> bool {
        self.dir().text(control::LEVEL).is_ok_and(|level| level != "auto")
    }

    fn autosuspend_delay(&self) -> Option<Duration> {
        self.card.autosuspend_delay(AUTOSUSPEND_DELAY)
    }

    fn serial(&self) -> Result<String> {
        self.dir().text("serial_number")
    }

    fn part_number(&self) -> Result<String> {
        self.dir().text("product_number")
    }

    fn vbios_version(&self) -> Result<String> {
        self.dir().text("vbios_version")
    }

    fn memory(&self) -> Result<Memory> {
        memory::pool(self)
    }

    fn bar1_memory(&self) -> Result<Memory> {
        memory::visible(self)
    }

    fn memory_bus_width(&self) -> Result<u32> {
        self.pool()?.width.ok_or(Error::NotSupported)
    }

    fn core_count(&self) -> Result<u32> {
        // Every compute unit since GCN 1 has 64 stream processors.
        self.node()?
            .compute_units
            .and_then(|units| units.checked_mul(64))
            .ok_or(Error::NotSupported)
    }

    fn rated_clock(&self, clock: Clock) -> Result<Frequency> {
        sensors::rated_clock(self, clock)
    }

    fn peers(&self) -> Result<Vec<Peer>> {
        peers::list(self)
    }

    fn ecc_enabled(&self) -> Result<bool> {
        ras::ecc_enabled(self.dir())
    }

    fn retired_pages(&self) -> Result<Vec<RetiredPage>> {
        ras::retired_pages(self.dir())
    }

    fn ecc_errors(&self, scope: EccScope) -> Result<EccErrors> {
        ras::errors(self.dir(), scope)
    }

    fn processes(&self) -> Result<Vec<Process>> {
        processes::list(self)
    }

    fn compute_processes(&self) -> Result<Vec<Process>> {
        processes::compute_list(self)
    }

    fn engine_times(&self) -> Result<Vec<EngineTimes>> {
        processes::engine_times(self)
    }

    fn occupancy(&self) -> Result<Vec<Occupant>> {
        processes::occupancy(self)
    }

    fn process_utilization(&self) -> Result<Vec<ProcessUtilization>> {
        processes::early_utilization(self)
    }

    fn utilization(&self, engine: Engine) -> Result<Percent> {
        sensors::utilization(self, engine)
    }

    fn temperature(&self, sensor: Sensor) -> Result<Celsius> {
        sensors::temperature(self, sensor)
    }

    fn threshold(&self, threshold: Threshold) -> Result<Celsius> {
        sensors::threshold(self, threshold)
    }

    fn power(&self, draw: Draw) -> Result<Power> {
        sensors::power(self, draw)
    }

    fn power_limit(&self, limit: Limit) -> Result<Power> {
        sensors::power_limit(self, limit)
    }

    fn energy_counter(&self) -> Result<Energy> {
        metrics::read(self.power_sensor().0, |table| table.energy())
    }

    fn energy_range(&self) -> Result<Energy> {
        // MI100's firmware keeps 32 bits of 2^-16 J (`smu11_driver_if_arcturus.h`), later ones 64.
        match self.gfx_target() {
            90008 => Ok(Energy::from_microjoules(65_536 * 1_000_000)),
            _ => Err(Error::NotSupported),
        }
    }

    fn clock(&self, clock: Clock) -> Result<Frequency> {
        sensors::clock(self, clock)
    }

    fn max_clock(&self, clock: Clock) -> Result<Frequency> {
        sensors::max_clock(self, clock)
    }

    fn supported_clocks(&self, clock: Clock) -> Result<Vec<Frequency>> {
        sensors::supported_clocks(self, clock)
    }

    fn throttling(&self) -> Result<Throttling> {
        throttle::read(self)
    }

    fn pcie_link(&self, link: Link) -> Result<PcieLink> {
        pcie::link(self, link)
    }

    fn pcie_replays(&self) -> Result<u64> {
        pcie::replays(self)
    }

    fn fan_target(&self, _: Fan) -> Result<Percent> {
        Curve::read(self.dir())?.held_speed().ok_or(Error::NotSupported)
    }

    fn fan_policy(&self, _: Fan) -> Result<FanPolicy> {
        let is_held = Curve::read(self.dir())?.held_speed().is_some();
        Ok(if is_held { FanPolicy::Manual } else { FanPolicy::Automatic })
    }

    fn fan_range(&self) -> Result<(Percent, Percent)> {
        Ok(Curve::read(self.dir())?.speeds)
    }

    fn lock_choices(&self, clock: Clock) -> Result<LockChoices> {
        control::clocks::choices(self, clock)
    }

    fn set_power_limit(&self, limit: Power) -> Result<()> {
        control::power::set_limit(self, limit)
    }

    fn set_fan_speed(&self, _: Fan, speed: Percent) -> Result<()> {
        control::fan::set_speed(self, speed)
    }

    fn set_fan_policy(&self, _: Fan, policy: FanPolicy) -> Result<()> {
        control::fan::set_policy(self, policy)
    }

    fn reset_fan(&self, _: Fan) -> Result<()> {
        control::fan::reset(self)
    }

    fn lock_clock(&self, clock: Clock, range: ClockRange) -> Result<ClockRange> {
        control::clocks::lock(self, clock, &range)
    }

    fn unlock_clock(&self, clock: Clock) -> Result<()> {
        control::clocks::unlock(self, clock)
    }
}
