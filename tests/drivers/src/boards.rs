//! The boards that are modelled. Their figures are plausible ones, not measurements.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// RDNA 2 without overdrive, so that its graphics clock has two levels. It sleeps in D3cold.
    Rx6600,
    /// RDNA 2 with overdrive.
    Rx6900Xt,
    /// The Radeon 780M, an APU.
    Phoenix,
    Mi100,
    Mi210,
    Mi300X,
    /// A laptop's second GPU on the old `radeon` driver.
    Hd7870M,
    /// On `xe`.
    ArcB580,
    /// A Jetson, on `nvgpu`.
    OrinNano,
    /// RDNA 3 with overdrive, whose fan follows a curve.
    Rx7900Xtx,
}

#[derive(Debug)]
pub struct Board {
    pub model: Model,
    pub vendor: u16,
    pub device: u16,
    pub revision: u8,
    pub memory: u64,
    /// The levels of the graphics clock, in megahertz.
    pub graphics: &'static [u32],
    /// Whether the graphics clock also runs between its levels.
    pub is_fine_grained: bool,
    /// Where an idle graphics clock falls below its lowest level.
    pub deep_sleep_clock: Option<u32>,
    pub memory_clocks: &'static [u32],
    /// In milliwatts, as the next two. A Jetson's rail also feeds the CPU, so it is never 0.
    pub asleep_draw: u32,
    pub idle_draw: u32,
    pub peak_draw: u32,
    /// The draw is a multiple of this, so that the sensor can tell it exactly.
    pub draw_step: u32,
    /// The lowest, default and highest power limit, in watts.
    pub power_limits: Option<[u32; 3]>,
    pub has_fan: bool,
    /// The autosuspend delay, if the driver lets this board sleep.
    pub autosuspend: Option<Duration>,
    pub resume_time: Duration,
    pub sleeps_in_d3cold: bool,
}

const RX_6600: Board = Board {
    model: Model::Rx6600,
    vendor: 0x1002,
    device: 0x73ff,
    revision: 0xc7,
    memory: 8 << 30,
    graphics: &[500, 2750],
    is_fine_grained: true,
    deep_sleep_clock: Some(31),
    memory_clocks: &[96, 541, 675, 875],
    asleep_draw: 0,
    idle_draw: 4_000,
    peak_draw: 110_000,
    draw_step: 1_000,
    power_limits: Some([90, 100, 120]),
    has_fan: true,
    // amdgpu_drv.c, amdgpu_pci_probe.
    autosuspend: Some(Duration::from_secs(5)),
    resume_time: Duration::from_millis(800),
    sleeps_in_d3cold: true,
};

const RX_6900_XT: Board = Board {
    model: Model::Rx6900Xt,
    device: 0x73bf,
    revision: 0xc0,
    memory: 16 << 30,
    graphics: &[500, 2660],
    memory_clocks: &[96, 456, 673, 1000],
    idle_draw: 12_000,
    peak_draw: 300_000,
    power_limits: Some([230, 255, 293]),
    sleeps_in_d3cold: false,
    ..RX_6600
};

const RX_7900_XTX: Board = Board {
    model: Model::Rx7900Xtx,
    device: 0x744c,
    revision: 0xc8,
    memory: 24 << 30,
    power_limits: Some([272, 303, 350]),
    ..RX_6900_XT
};

/// amdgpu_device.c, amdgpu_device_detect_runtime_pm_mode: an APU has no way to sleep, Arcturus is
/// left out, and the SMUs of later Instinct cards offer no BACO.
const MI100: Board = Board {
    model: Model::Mi100,
    device: 0x738c,
    revision: 1,
    memory: 32 << 30,
    graphics: &[300, 495, 731, 962, 1087, 1235, 1363, 1502],
    is_fine_grained: false,
    deep_sleep_clock: None,
    memory_clocks: &[1200],
    idle_draw: 34_000,
    peak_draw: 290_000,
    power_limits: Some([0, 290, 290]),
    has_fan: false,
    autosuspend: None,
    ..RX_6900_XT
};

const MI210: Board = Board {
    model: Model::Mi210,
    device: 0x740f,
    revision: 2,
    memory: 64 << 30,
    graphics: &[500, 1700],
    is_fine_grained: true,
    memory_clocks: &[400, 700, 1200, 1600],
    idle_draw: 42_000,
    peak_draw: 300_000,
    power_limits: Some([0, 300, 300]),
    ..MI100
};

const MI300X: Board = Board {
    model: Model::Mi300X,
    device: 0x74a1,
    revision: 0,
    memory: 192 << 30,
    graphics: &[500, 2100],
    deep_sleep_clock: Some(132),
    memory_clocks: &[900, 1100, 1200, 1300],
    idle_draw: 135_000,
    peak_draw: 750_000,
    power_limits: Some([0, 750, 750]),
    ..MI210
};

const PHOENIX: Board = Board {
    model: Model::Phoenix,
    device: 0x15bf,
    revision: 0xc1,
    memory: 4 << 30,
    graphics: &[800, 2700],
    memory_clocks: &[400, 800, 1000, 2800],
    idle_draw: 3_100,
    peak_draw: 35_000,
    draw_step: 1,
    power_limits: None,
    ..MI210
};

const HD_7870M: Board = Board {
    model: Model::Hd7870M,
    device: 0x682f,
    revision: 0,
    memory: 2 << 30,
    graphics: &[300, 800],
    is_fine_grained: false,
    deep_sleep_clock: None,
    peak_draw: 45_000,
    power_limits: None,
    has_fan: false,
    // radeon_kms.c, radeon_driver_load_kms.
    autosuspend: Some(Duration::from_secs(5)),
    ..RX_6600
};

const ARC_B580: Board = Board {
    model: Model::ArcB580,
    vendor: 0x8086,
    device: 0xe20b,
    revision: 0,
    memory: 12 << 30,
    graphics: &[400, 2850],
    deep_sleep_clock: Some(0),
    idle_draw: 30_000,
    peak_draw: 190_000,
    power_limits: Some([0, 190, 190]),
    // xe_pm.c, xe_pm_runtime_init.
    autosuspend: Some(Duration::from_secs(1)),
    resume_time: Duration::from_millis(100),
    ..RX_6900_XT
};

const ORIN_NANO: Board = Board {
    model: Model::OrinNano,
    vendor: 0x10de,
    device: 0,
    revision: 0,
    memory: 8 << 30,
    graphics: &[306, 408, 510, 612],
    is_fine_grained: false,
    deep_sleep_clock: None,
    memory_clocks: &[2133],
    asleep_draw: 480,
    idle_draw: 960,
    peak_draw: 8_000,
    // ina3221.c: 40 µV steps over 5 mΩ are 8 mA, at 5 V.
    draw_step: 40,
    power_limits: None,
    has_fan: true,
    // nvgpu's os/linux/platform_ga10b_tegra.c, railgate_delay_init.
    autosuspend: Some(Duration::from_millis(500)),
    resume_time: Duration::from_millis(30),
    sleeps_in_d3cold: false,
};

impl Model {
    pub const ALL: [Self; 10] = [
        Self::Rx6600,
        Self::Rx6900Xt,
        Self::Rx7900Xtx,
        Self::Phoenix,
        Self::Mi100,
        Self::Mi210,
        Self::Mi300X,
        Self::Hd7870M,
        Self::ArcB580,
        Self::OrinNano,
    ];

    pub fn board(self) -> &'static Board {
        match self {
            Self::Rx6600 => &RX_6600,
            Self::Rx6900Xt => &RX_6900_XT,
            Self::Rx7900Xtx => &RX_7900_XTX,
            Self::Phoenix => &PHOENIX,
            Self::Mi100 => &MI100,
            Self::Mi210 => &MI210,
            Self::Mi300X => &MI300X,
            Self::Hd7870M => &HD_7870M,
            Self::ArcB580 => &ARC_B580,
            Self::OrinNano => &ORIN_NANO,
        }
    }

    /// Whether it is a Radeon with overdrive on.
    pub fn has_overdrive(self) -> bool {
        matches!(self, Self::Rx6900Xt | Self::Rx7900Xtx)
    }

    pub fn is_amdgpu(self) -> bool {
        !matches!(self, Self::Hd7870M | Self::ArcB580 | Self::OrinNano)
    }
}
