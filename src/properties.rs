//! What must hold of each parser whatever its input. Property tests and the fuzzer both run these.

use crate::{
    Settings,
    backend::{
        amd::{names, visibility},
        amdgpu::{clock_table, control, kfd, metrics, ras},
        declared,
        intel::{self, clients::Connection, pmu},
        tegra::{self, board, nvmap},
        wddm::properties as wddm,
    },
    gpu::{Clock, PciAddress, Uuid, Version},
    machine::{fdinfo::Fdinfo, pci_ids},
    system::settings,
    util::text,
};

pub struct Parser {
    pub name: &'static str,
    /// A valid input, from which others are made.
    pub sample: &'static [u8],
    /// Panics if the parser misbehaves.
    pub check: fn(&[u8]),
}

pub const PARSERS: &[Parser] = &[
    Parser { name: "text", sample: b"0-3,8\n\0", check: plain_text },
    Parser { name: "clock_table", sample: b"S: 19Mhz\n0: 500Mhz\n1: 31Mhz *\n2: 2219Mhz\n", check: clock_table },
    Parser { name: "overdrive", sample: b"OD_SCLK:\n0: 500Mhz\n1: 2735Mhz\nOD_RANGE:\nSCLK: 500Mhz 5000Mhz", check: overdrive },
    Parser { name: "ras_counts", sample: b"ue: 1\nce: 20\nde: 7", check: ras_counts },
    Parser { name: "retired_page", sample: b"0x00000010 : 0x00001000 : R", check: retired_page },
    Parser {
        name: "xcp_metrics",
        sample: b"\x24\0\x01\x01\x02\0\0\0\x02\x84\x20\0\0\0\0\0\x34\x08\xff\xff\x02\xa0\x40\0\0\0\0\0\x32\0\0\0\x46\0\0\0",
        check: xcp_metrics,
    },
    Parser { name: "early_fdinfo", sample: b"pasid:\t32771\nvram mem:\t307200 kB\ngfx0:\t41.20%", check: fdinfo },
    Parser {
        name: "gpu_metrics",
        sample: b"\x22\0\x01\x09\x02\0\0\0\x01\x10\x20\0\0\0\0\0\x32\0\x01\x1c\x60\0\0\0\0\0\0\0\x01\0\0\0\0\0",
        check: gpu_metrics,
    },
    Parser {
        name: "fdinfo",
        sample: b"drm-client-id:\t4\ndrm-resident-vram:\t3 MiB\ndrm-memory-vram:\t3072 KiB\ndrm-engine-gfx:\t9 ns",
        check: fdinfo,
    },
    Parser {
        name: "kfd_properties",
        sample: b"simd_count 24\nsimd_per_cu 2\ngfx_target_version 90010\nlocation_id 769\ndrm_render_minor 128",
        check: kfd_properties,
    },
    Parser { name: "id_tables", sample: b"744C,\tC8,\tName\n1002  AMD\n\t744c  Chip [Name]\n", check: id_tables },
    Parser {
        name: "intel_fdinfo",
        sample: b"drm-resident-vram0:\t3 MiB\ndrm-resident-vram1:\t9 KiB\ndrm-cycles-rcs:\t7\ndrm-total-cycles-rcs:\t90\n\
                  drm-cycles-ccs:\t5\ndrm-total-cycles-ccs:\t90\ndrm-resident-local0:\t4\ndrm-engine-render:\t9 ns",
        check: intel_fdinfo,
    },
    Parser { name: "intel_event", sample: b"config=0x4020", check: intel_event },
    Parser { name: "perf_permission", sample: b"CapEff:\t000001ffffffffff\nSeccomp:\t0", check: perf_permission },
    Parser {
        name: "jetson_release",
        sample: b"# R36 (release), REVISION: 4.3, GCID: 1\0nvidia,p3768-0000+p3767-0000\0nvidia,tegra234",
        check: jetson_board,
    },
    Parser { name: "jetson_clients", sample: b"CLIENT PROCESS PID SIZE\nuser a b 71 4096K\nuser c 71 8K", check: jetson_clients },
    Parser { name: "jetson_clocks", sample: b"306000000 918000000 510000000", check: jetson_clocks },
    Parser { name: "bus_id", sample: b"00000001:C1:00.0", check: bus_id },
    Parser { name: "uuid", sample: b"GPU-31323334-6162-6364-3536-373865663930", check: uuid },
    Parser { name: "visibility", sample: b"0x1,GPU-ab,2;1,GPU-ab12", check: visibility },
    Parser {
        name: "settings",
        sample: b"version = 1\ncompute_cap = 8.6\ncuda_version = 12080\nbackends = ['amdgpu', 'intel']\n[gpu.0]\nname = 'A'",
        check: settings,
    },
    Parser {
        name: "overdrive_ends",
        sample: b"OD_SCLK:\n0: 500Mhz\n1: 2600Mhz\nOD_VDDGFX_OFFSET:\n-50mV\nSCLK: 500Mhz 3000Mhz",
        check: overdrive_ends,
    },
    Parser {
        name: "fan_curve",
        sample: b"0: 25C 40%\n1: 99C 40%\nFAN_CURVE(hotspot temp): 25C 100C\nFAN_CURVE(fan speed): 15% 100%",
        check: fan_curve,
    },
    Parser { name: "declared_gpus", sample: b"h100:8,2xRTX 4090;sm_90", check: declared_gpus },
    Parser { name: "wddm_replies", sample: wddm::REPLY, check: wddm::replies },
    Parser { name: "wddm_counter_instance", sample: wddm::INSTANCE, check: wddm::counter_instance },
    Parser { name: "wddm_capture", sample: wddm::CAPTURE, check: wddm::capture },
    #[cfg(feature = "smi")]
    Parser {
        name: "smi_arguments",
        sample: b"--query-gpu=name,memory.used --format csv,noheader -i 0,1 -lms 50",
        check: smi_arguments,
    },
];

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn plain_text(bytes: &[u8]) {
    if let Ok(clean) = &text::clean(bytes) {
        assert!(!clean.is_empty() && !clean.contains('\0') && clean == clean.trim());
        assert!(text::id_list(clean).unwrap_or_default().len() <= 1 << 17);
    }
    let label = text::label(&lossy(bytes), 63);
    assert!(label.len() <= 63 && !label.contains(|c: char| c == ',' || c.is_control()));
    assert_eq!(text::label(&label, 63), label);
}

fn clock_table(bytes: &[u8]) {
    let text = lossy(bytes);
    for clock in [Clock::Graphics, Clock::Memory] {
        let table = clock_table::Table { text: &text, clock };
        let levels = table.supported().unwrap_or_default();
        assert_eq!(table.max().ok(), levels.first().copied());
        assert!(
            levels.is_sorted_by(|a, b| a > b) && levels.iter().all(|level| level.megahertz() > 0)
        );
        assert!(table.current().is_err() || text.contains('*'));
        assert_eq!(table.levels().count() == 0, levels.is_empty());
    }
}

fn overdrive(bytes: &[u8]) {
    let text = lossy(bytes);
    if let Ok(top) = clock_table::overdrive_top(&text, Clock::Graphics) {
        assert!(top.megahertz() > 0 && text.contains(&top.megahertz().to_string()));
        // The range that overdrive allows is not what it is set to.
        let with_range = format!("{text}\nOD_RANGE:\nSCLK: 5999Mhz 6000Mhz");
        assert_eq!(clock_table::overdrive_top(&with_range, Clock::Graphics), Ok(top));
    }
}

fn ras_counts(bytes: &[u8]) {
    let text = lossy(bytes);
    let with_deferred = |count| ras::block_errors(&format!("de: {count}\n{text}"));
    let added = with_deferred(0).map(|errors| errors.uncorrected + 7);
    assert_eq!(with_deferred(7).map(|errors| errors.uncorrected), added);
    assert!(ras::block_errors(&text).is_err() || text.contains("ue") && text.contains("ce"));
}

fn retired_page(bytes: &[u8]) {
    let text = lossy(bytes);
    if let Ok(page) = ras::retired_page(&text) {
        assert!(page.pending || text.trim_end().ends_with('R'));
    }
}

fn xcp_metrics(bytes: &[u8]) {
    let read = |bytes: &[u8]| {
        let table = metrics::Table::of_xcp(bytes).ok()?;
        Some((table.busy(metrics::Field::DieBusy), table.die_clock()))
    };
    assert_eq!(read(bytes), read(within_declared_size(bytes)));
}

/// A table of metrics without what lies beyond the size in its header.
fn within_declared_size(bytes: &[u8]) -> &[u8] {
    let size = bytes.first_chunk().map_or(usize::MAX, |&size| u16::from_le_bytes(size).into());
    &bytes[..size.max(4).min(bytes.len())]
}

fn overdrive_ends(bytes: &[u8]) {
    let text = lossy(bytes);
    if let Ok(table) = control::overdrive::Overdrive::parse(&text) {
        assert!(text.contains(&table.ends.1.megahertz().to_string()));
    }
}

fn fan_curve(bytes: &[u8]) {
    if let Ok(curve) = control::fan_curve::Curve::parse(&lossy(bytes)) {
        assert!(
            curve.speeds.0 < curve.speeds.1 && curve.held_speed().is_none_or(|it| it.get() <= 100)
        );
    }
}

fn gpu_metrics(bytes: &[u8]) {
    use metrics::Field;
    let read = |bytes: &[u8]| {
        let table = metrics::Table::new(bytes).ok()?;
        let temperatures = [Field::Edge, Field::Hotspot].map(|field| table.temperature(field));
        let loads = [Field::GraphicsBusy, Field::VideoBusy].map(|field| table.busy(field));
        let counters = [Field::ThrottleBits, Field::ThermalLimitTime].map(|field| table.get(field));
        let partitions = [0, 3, 7].map(|index| {
            let own = table.partition(metrics::Partition { index, dies: Some(2) });
            // A partition never passes off a figure of the package as its own.
            assert!(own.power().is_err() && own.busy(Field::GraphicsBusy).is_err());
            (own.busy(Field::DieBusy), own.busy(Field::VideoBusy), own.die_clock())
        });
        let links = (table.link(), table.xgmi_speed());
        Some((temperatures, loads, counters, partitions, links, table.power(), table.energy()))
    };
    assert_eq!(read(bytes), read(within_declared_size(bytes)));
}

fn fdinfo(bytes: &[u8]) {
    let text = lossy(bytes);
    let (once, twice) = (Fdinfo::new(&text), Fdinfo::new(&format!("{text}\n{text}")));
    assert_eq!((once.memory("vram"), once.client_id()), (twice.memory("vram"), twice.client_id()));
    let time = |info: &Fdinfo| info.counter("drm-engine-", "gfx");
    assert_eq!(time(&once).map(|time| time.saturating_mul(2)), time(&twice));
    assert_eq!(once.early_share("gfx").saturating_mul(2), twice.early_share("gfx"));
    assert!(!once.is_bare() || once.client_id().is_none());
}

fn kfd_properties(bytes: &[u8]) {
    if let Some(node) = kfd::Node::parse(1, &lossy(bytes)) {
        assert!(node.address.is_none_or(|address| address.device < 32 && address.function < 8));
        assert!(node.gfx_name().is_none_or(|name| name.len() < 16) && node.unique_id != Some(0));
    }
}

fn id_tables(bytes: &[u8]) {
    let table = lossy(bytes);
    let names = [names::look_up(&table, 0x744c, 0xc8), pci_ids::look_up(&table, 0x1002, 0x744c)];
    for name in names.into_iter().flatten() {
        assert!(!name.is_empty() && !name.contains('\n') && table.contains(&name));
    }
}

fn intel_fdinfo(bytes: &[u8]) {
    let text = lossy(bytes);
    for driver in intel::driver::ALL {
        let parse = |text: &str| Connection::parse(&driver.fdinfo, 1, 1, &Fdinfo::new(text));
        let connection = parse(&text);
        for engine in [connection.render, connection.compute].into_iter().flatten() {
            assert!(connection.shaders().is_some_and(|sum| sum.ticks >= engine.ticks));
            // Cycles without their total would be taken for nanoseconds.
            assert_eq!(engine.elapsed.is_some(), driver.fdinfo.elapsed.is_some());
        }
        let capacities = "drm-engine-capacity-ccs:\t4\ndrm-engine-capacity-compute:\t4";
        assert_eq!(parse(&format!("{text}\n{capacities}")), connection);
    }
}

fn intel_event(bytes: &[u8]) {
    if let Some(event) = pmu::i915_event(&lossy(bytes)) {
        // Events from 0x100000 on are no engine's.
        assert!(event.busy < 0x10_0000 && event.busy >> 12 == event.class);
        assert_eq!(pmu::i915_event(&format!("config={:#x}", event.busy)), Some(event));
    }
}

fn perf_permission(bytes: &[u8]) {
    let status = lossy(bytes);
    assert!(pmu::is_allowed(&status, Some(0)) || !pmu::is_allowed(&status, Some(2)));
    assert!(!pmu::is_allowed(&format!("CapEff:\t0\n{status}"), None));
}

fn jetson_board(bytes: &[u8]) {
    let text = lossy(bytes);
    if let Ok(release) = board::release(&text) {
        let line = format!("# R{} (release), REVISION: {}", release.major, release.minor);
        assert_eq!(board::release(&line), Ok(release));
        assert!(board::cuda_of(release).is_none_or(|cuda| (8..20).contains(&cuda.major)));
    }
    let compatible: Vec<String> = text.split('\0').map(str::to_owned).collect();
    for chip in compatible.iter().filter_map(|entry| board::Chip::called(entry)) {
        let name = chip.product(&compatible);
        assert!(name.starts_with("NVIDIA ") && text::label(&name, 63) == name);
    }
}

fn jetson_clients(bytes: &[u8]) {
    let table = lossy(bytes);
    let clients = nvmap::clients(&table);
    assert!(clients.len() <= table.lines().count());
    assert!(clients.iter().all(|(&pid, &bytes)| pid > 0 && bytes >= 1024));
    let twice = nvmap::clients(&format!("{table}\n{table}\n"));
    assert!(clients.iter().all(|(pid, bytes)| twice[pid] >= bytes.saturating_mul(2)));
}

fn jetson_clocks(bytes: &[u8]) {
    if let Ok(levels) = tegra::levels(&lossy(bytes)) {
        assert!(levels.is_sorted_by(|higher, lower| higher > lower));
        assert!(levels.last().is_some_and(|lowest| lowest.megahertz() > 0));
    }
}

fn bus_id(bytes: &[u8]) {
    if let Ok(address) = lossy(bytes).parse::<PciAddress>() {
        assert_eq!([address.bus_id().parse(), address.to_string().parse()], [Ok(address); 2]);
    }
}

fn uuid(bytes: &[u8]) {
    if let Ok(uuid) = lossy(bytes).parse::<Uuid>() {
        assert_eq!((uuid.to_string().parse(), uuid.to_string().len()), (Ok(uuid), 40));
    }
}

fn visibility(bytes: &[u8]) {
    let text = lossy(bytes);
    let (rocr, hip) = text.split_once(';').unwrap_or((&text, "0,1,2"));
    let gpus = [Some(0xab12 << 48), None, Some(7)];
    let by_rocr = visibility::rocr_filter(rocr, &gpus);
    let list = visibility::hip_list(hip).unwrap_or_default();
    let by_hip = visibility::hip_filter(list, &gpus, true);
    for chosen in [by_rocr, by_hip, crate::util::visible_devices::indices(hip, gpus.len())] {
        for (position, gpu) in chosen.iter().enumerate() {
            assert!(*gpu < gpus.len() && !chosen[..position].contains(gpu));
        }
    }
}

fn settings(bytes: &[u8]) {
    let text = lossy(bytes);
    if let Err(error) = settings::file::parse(&mut Settings::default(), &text) {
        assert!(error.to_string().starts_with("line ") && !error.to_string().contains('\n'));
    }
    if let Some(capability) = Version::parse_capability(&text) {
        assert_eq!(Version::parse_capability(&capability.to_string()), Some(capability));
    }
}

fn declared_gpus(bytes: &[u8]) {
    match declared::parse(&lossy(bytes)) {
        Ok(gpus) => assert!((1..=1024).contains(&gpus.len())),
        Err(problem) => assert!(!problem.contains('\n')),
    }
}

#[cfg(feature = "smi")]
fn smi_arguments(bytes: &[u8]) {
    let words = bytes.split(|&byte| byte == b' ').map(crate::smi::args::word);
    match crate::smi::args::parse(&words.collect::<Vec<_>>()) {
        Ok(command) => assert!(command.repeat.is_none_or(|repeat| !repeat.period.is_zero())),
        Err(failure) => {
            let is_text = !failure.text.contains(|c: char| c.is_control() && c != '\n');
            assert!(failure.status != 0 && is_text);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

    use super::PARSERS;

    /// What is put in place of a piece of a sample: any bytes, or something like the rest of it.
    fn patch() -> impl Strategy<Value = Vec<u8>> {
        let likely = "[0-9]{1,21}|[ -~\n\t]{0,4}|é|\u{feff}".prop_map(String::into_bytes);
        prop_oneof![vec(any::<u8>(), 0..9), vec(Just(0xff), 1..9), likely]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap())),
            failure_persistence: None,
            cases: 500 * std::env::var("SOAK").map_or(1, |factor| factor.parse().unwrap()),
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_parser_on_damaged_samples(edits in vec((any::<Index>(), 0..6_usize, patch()), 0..5)) {
            for parser in PARSERS {
                let mut input = parser.sample.to_vec();
                for (place, removed, patch) in &edits {
                    let start = place.index(input.len() + 1);
                    input.splice(start..input.len().min(start + removed), patch.iter().copied());
                }
                (parser.check)(&input);
            }
        }
    }
}
