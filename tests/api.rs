//! The Rust API as a program outside the crate uses it.

use std::{fmt::Debug, hash::Hash};

use omnivml::{gpu::*, *};

fn declared(models: &str) -> System {
    System::discover(&Settings::default().with_declared_gpus(models).unwrap()).unwrap()
}

#[test]
fn a_declared_gpu_has_an_identity_and_no_sensors() {
    let mut settings = Settings::default();
    settings.set("gpus", "t4:2").unwrap();
    let system = System::discover(&settings).unwrap();
    let [_, second] = system.devices() else { panic!("expected two GPUs") };
    assert_eq!((second.name(), second.capability()), ("Tesla T4".into(), Version::new(7, 5)));
    assert_eq!(second.architecture(), Architecture::Turing);
    assert_eq!(second.memory().map(|memory| memory.free()), Ok(Bytes(15_360 << 20)));
    assert_eq!(second.temperature(Sensor::Gpu), Err(Error::NotSupported));
    assert_eq!(system.by_uuid(second.uuid()).map(|device| device.index()), Ok(1));
}

#[test]
fn an_empty_root_has_no_driver() {
    let root = tempfile::tempdir().unwrap();
    let mut settings = Settings::default();
    settings.set("root", root.path().to_str().unwrap()).unwrap();
    assert_eq!(System::discover(&settings).err(), Some(Error::NoDriver));
}

#[test]
fn a_bad_setting_names_itself() {
    let error = Settings::default().set("devices", "al").unwrap_err();
    assert_eq!(error.to_string(), r#"devices="al": expected one of cuda, all"#);
}

#[test]
fn typed_settings_are_those_of_the_config_file() -> Result<(), SettingsError> {
    let root = tempfile::tempdir().unwrap();
    let typed = Settings::default()
        .with_root(root.path())?
        .with_all_devices(true)
        .with_backends(&["intel", "amdgpu"])?
        .with_declared_gpus("t4:2")?
        .with_name("Mine")?
        .with_capability(Version::new(12, 0))?
        .with_cuda_version(Version::new(12, 8))?
        .with_driver_version("570.26")?
        .with_rocm_uuids(true)
        .with_waking(false)
        .with_threads(false)
        .with_log(LogLevel::Warn);
    let mut by_key = Settings::default();
    for (key, value) in [
        ("root", root.path().to_str().unwrap()),
        ("devices", "all"),
        ("backends", "intel,amdgpu"),
        ("gpus", "t4:2"),
        ("name", "Mine"),
        ("compute_cap", "sm_120"),
        ("cuda_version", "12080"),
        ("driver_version", "570.26"),
        ("uuid", "rocm"),
        ("wake", "never"),
        ("threads", "never"),
        ("log", "warn"),
    ] {
        by_key.set(key, value)?;
    }
    assert_eq!(typed, by_key);
    Ok(())
}

#[test]
fn typed_settings_refuse_what_cannot_be() {
    let new = Settings::default;
    for (result, start) in [
        (new().with_root("no such folder"), r#"root="no such folder": expected a folder"#),
        (new().with_backends(&["amd"]), r#"backends="amd": expected none, or a list from amdgpu"#),
        (new().with_capability(Version::new(86, 0)), r#"compute_cap="86.0": expected"#),
        (new().with_cuda_version(Version::new(12, -1)), r#"cuda_version="12.-1": expected"#),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn without_a_back_end_there_is_no_driver() {
    let settings = Settings::default().with_declared_gpus("t4").unwrap().with_backends(&[]);
    assert_eq!(System::discover(&settings.unwrap()).unwrap_err(), Error::NoDriver);
}

#[test]
fn units_print_with_their_symbols() -> Result<()> {
    let sizes = [0, 1023, 1024, 300 << 20, 3 << 29, 1 << 41].map(|size| Bytes(size).to_string());
    assert_eq!(sizes, ["0 B", "1023 B", "1.0 KiB", "300.0 MiB", "1.5 GiB", "2.0 TiB"]);
    assert_eq!(Celsius::from_millidegrees(-500)?.to_string(), "-0.5 °C");
    assert_eq!(Energy::from_microjoules(1_200_000_000).to_string(), "1200.0 J");
    assert_eq!(Rpm::new(1200)?.to_string(), "1200 RPM");
    assert_eq!(PcieLink::from_rate(16_000, 8)?.to_string(), "Gen4 x8");
    let (hot, busy) = (Celsius::from_millidegrees(95_250)?, Percent::new(7)?);
    assert_eq!(format!("{hot:9.2}|{hot:<7.0}|{busy:4}"), " 95.25 °C|95 °C  |  7%");
    Ok(())
}

#[test]
fn a_system_and_its_devices_can_be_shown() {
    let text = format!("{:?}", declared("t4"));
    assert!(
        text.starts_with(r#"System { devices: [Device { index: 0, name: "Tesla T4""#),
        "{text}"
    );
}

/// It is the compiler that checks these.
const _: fn() = || {
    fn shared<T: Debug + Send + Sync + 'static>() {}
    fn value<T: Clone + Debug + Eq + Hash + Send + Sync>() {}
    shared::<(System, Device, Settings, SettingsError)>();
    value::<(Bytes, Percent, Celsius, Power, Energy, Frequency, Rpm, Version, Versions, Error)>();
    value::<(Memory, Load, Process, Peer, PciInfo, Throttling, Sample, Series, Sensor)>();
};
