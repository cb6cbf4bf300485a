//! What must hold whatever a driver replies. `crate::properties` lists these checks.

use std::sync::Arc;

use super::{
    hip,
    query::{Adl, COUNTER_ROW, Info, Luid, Property, Query, Statistic},
    reply,
    transport::{Connection, Host, Transport, replay::Replay},
};
use crate::gpu::{Cost, Engine, Gpu, PciAddress, Reading, Result, Value};

/// A machine with one adapter, whose other replies are all cut from the same bytes. The first of
/// them chooses the vendor, the host, whether it is integrated, and its generation.
struct Garbled(Vec<u8>);

impl Garbled {
    fn is(&self, bit: u8) -> bool {
        self.0.first().is_some_and(|choices| choices >> bit & 1 == 1)
    }
}

impl Transport for Garbled {
    fn host(&self) -> Host {
        if self.is(0) { Host::Wsl } else { Host::Windows }
    }

    fn connect(&self) -> Result<Box<dyn Connection + '_>> {
        Ok(Box::new(self))
    }
}

impl Connection for &Garbled {
    fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let rest = self.0.get(1..).unwrap_or_default();
        Ok(match query {
            Query::Adapters => words(&[1, 1, 0, 0, 0]),
            Query::Info(_, Info::DeviceIds) => {
                // Polaris, Vega, RDNA 2 and Strix Halo.
                let generation = usize::from(self.is(4)) + 2 * usize::from(self.is(5));
                let device = [0x67df, 0x687f, 0x73bf, 0x1586][generation];
                words(&[0, if self.is(1) { 0x8086 } else { 0x1002 }, device])
            }
            Query::Info(_, Info::Type) => words(&[if self.is(2) { 0x21 } else { 1 }]),
            Query::Info(_, Info::Address) if !self.is(3) => words(&[3, 0, 0]),
            Query::Statistics(_, Statistic::Adapter) if !self.is(3) => words(&[3, 2]),
            Query::Device(_, _, Property::POWER_DATA) => words(&[56, 1]),
            Query::Adl(_, Adl::SampledLog) if self.is(6) => Vec::new(),
            // Few bytes would name a sensor by chance, so every sensor gets some as its value.
            Query::Adl(_, Adl::SampledLog) if !self.is(7) => {
                let values = (1..=73).zip(rest.as_chunks().0.iter().cycle());
                let pairs = values.flat_map(|(id, &value)| [u32::to_le_bytes(id), value]);
                [[0; 4]; 4].into_iter().chain(pairs).flatten().collect()
            }
            Query::Adl(_, Adl::LogSnapshot) => {
                rest.iter().copied().cycle().take(reply::LOG_SNAPSHOT).collect()
            }
            Query::Counter(_) => {
                let value = reply::u64_at(rest, 0)?;
                let known = reply::counter_row("pid_7_luid_0x0_0x1_phys_0_eng_1", value);
                [&known, &known, rest].concat()
            }
            _ => rest.to_vec(),
        })
    }
}

/// Rates wait for a second sample, which would stall the fuzzer.
fn is_rate(gpu: &dyn Gpu, reading: Reading) -> bool {
    match reading {
        // ADL gives this one as a level, and Level Zero as a rate.
        Reading::Utilization(Engine::Memory) => gpu.identity().pci.vendor_id != super::AMD,
        Reading::Utilization(_) | Reading::ProcessUtilization => true,
        _ => false,
    }
}

fn check_readings(gpu: &dyn Gpu) {
    assert!(!gpu.name().trim().is_empty());
    gpu.autosuspend_delay();
    for reading in Reading::all(1) {
        if gpu.cost(reading) == Cost::Absent || is_rate(gpu, reading) {
            continue;
        }
        match reading.take(gpu) {
            Ok(Value::Memory(memory)) => {
                assert!(memory.total.0 > 0 && memory.used.0 + memory.reserved.0 <= memory.total.0);
            }
            Ok(Value::MaxClock(clock)) => assert!(clock.megahertz() > 0),
            Ok(Value::Temperature(heat) | Value::Threshold(heat)) => assert!(heat.exact() != 0.0),
            Ok(Value::PcieLink(link)) => assert!(link.megatransfers().is_ok() && link.width > 0),
            Ok(Value::Processes(list)) => {
                assert!(list.is_sorted_by(|a, b| a.pid < b.pid));
                if let Ok(pool) = gpu.memory() {
                    assert!(list.iter().all(|it| it.memory <= Some(pool.used)));
                }
            }
            _ => {}
        }
    }
}

pub const REPLY: &[u8] =
    b"\0\x03\0\0\0\0\0\0\0\0\0\0\x40\0\0\0\0\0\0\0\x80\0\0\0\0\xac\x0d\0\0\x1a\x04\0\0\
    \xe8\x03\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x48\x03\0\0\0\0\0\0\x35\x02\0\0\0\0\0\0";

pub fn replies(bytes: &[u8]) {
    let transport: Arc<dyn Transport> = Arc::new(Garbled(bytes.to_vec()));
    let gpus = super::gpus(&transport).expect("no reply says that it may pass");
    assert_eq!(gpus.len(), 1);
    check_readings(&*gpus[0]);
    assert!(!reply::adapters(bytes).contains(&Luid(0)));
    for log in [reply::sampled_log(bytes), reply::log_snapshot(bytes)].into_iter().flatten() {
        assert!((1..=256).contains(&log.len()) && log.iter().all(|&(sensor, _)| sensor != 0));
    }
    assert!(reply::added_ids(bytes).len() <= bytes.iter().filter(|&&byte| byte == b',').count());
    assert!(reply::enumerators(bytes).iter().all(|it| !it.contains(['\\', '\0'])));
    if let Ok(available) = reply::available_memory(bytes) {
        assert!(Ok(available) <= reply::u64_at(bytes, 8).map_err(drop));
    }
}

pub const INSTANCE: &[u8] = b"pid_12220_luid_0x00000000_0x0000C85A_phys_0_eng_5_engtype_Copy";

pub fn counter_instance(bytes: &[u8]) {
    let name = String::from_utf8_lossy(bytes);
    let row = reply::counter_row(&name, 9);
    assert_eq!(row.len(), COUNTER_ROW);
    if let Some(instance) = reply::instance(&row) {
        assert!(instance.value == 9 && name.starts_with("pid_") && name.contains("_luid_"));
    }
    let chosen = hip::pal_filter(&name, 3);
    assert!(chosen.is_sorted_by(|a, b| a < b) && chosen.iter().all(|&gpu| gpu < 3));
    let list = hip::without_uuids(&name, &[0], &[PciAddress::default()]);
    assert!(list.split(',').count() == name.split(',').count() && !list.starts_with("GPU-"));
}

pub const CAPTURE: &[u8] = b"wsl\nadapters\t0\t0000000001000000000000000000000000000000\n\
    info 1 31 0\t0\t00000000021000004c740000\ninfo 1 15 0\t0\t01000000\ninfo 1 62 0\t0\tlost\n\
    info 1 6 0\t0\t030000000000000000000000\n\
    pmlog 0000:03:00.0\t0\t0408000000000000000000000100000098080000\n\
    statistics 1 0 0 0\t0\t0100000001000000\n\
    statistics 1 5 0 0\t7\t0100000000000000\nstatistics 1 5 0 0\t9\t0900000000000000\n";

pub fn capture(bytes: &[u8]) {
    let Ok(replay) = Replay::parse(&String::from_utf8_lossy(bytes)) else { return };
    let transport: Arc<dyn Transport> = Arc::new(replay);
    let running_time = || {
        let query = Query::Statistics(Luid(1), Statistic::Node(0));
        reply::running_time(&transport.connect()?.ask(query)?)
    };
    let (before, after) = (running_time(), running_time());
    assert!(before.ok() <= after.ok());
    for gpu in super::gpus(&transport).unwrap_or_default() {
        check_readings(&*gpu);
    }
}

/// Damage to the sample seldom changes its first byte.
#[test]
fn every_kind_of_machine_with_every_cut_of_the_sample() {
    for choices in 0..=u8::MAX {
        for start in (1..=REPLY.len()).step_by(4) {
            replies(&[&[choices], &REPLY[start..]].concat());
        }
    }
}
