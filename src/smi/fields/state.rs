//! The rows for what a GPU is doing.

use super::readers::*;

/// One reason for throttling, with its bit in NVML's mask.
macro_rules! reason {
    ($label:literal, $name:literal, $bit:literal, $help:literal) => {
        line($label, concat!("clocks_event_reason_", $name), ACTIVE)
            .csv(concat!("clocks_event_reasons.", $name, " clocks_throttle_reasons.", $name))
            .read(|gpu| reason(gpu, $bit))
            .help($help)
    };
}

/// How long one reason has held.
macro_rules! counter {
    ($label:literal, $tag:literal, $name:literal) => {
        line($label, concat!("clocks_event_reasons_counters_", $tag), MICROSECONDS)
            .csv(concat!("clocks_event_reasons_counters.", $name))
    };
}

const NO_APPLICATIONS_CLOCKS: &str = "Always N/A, or deprecated from driver 590.";
const NONE_PROTECTED: &str = "Always 0: no memory is protected.";

#[rustfmt::skip]
pub static USE: &[Field] = &[
    line("Fan Speed", "fan_speed", PERCENT).csv("fan.speed").read(|gpu| of(gpu.fan_speed(0)))
        .help("The first fan's speed, as a share of its highest."),
    line("Performance State", "performance_state", State).csv("pstate").section("PERFORMANCE")
        .read(|gpu| of(gpu.performance_state()))
        .help("From P0, the fastest. Without such states it follows the graphics clock, to P8."),
    group("Clocks Event Reasons", "clocks_event_reasons", &[
        csv("clocks_event_reasons.supported clocks_throttle_reasons.supported", Hex(16))
            .read(|gpu| is(gpu.throttling()?.supported.0))
            .help("The reasons for low clocks that the GPU can report, as NVML's mask."),
        csv("clocks_event_reasons.active clocks_throttle_reasons.active", Hex(16))
            .read(|gpu| is(gpu.throttling()?.active.0))
            .help("The reasons for low clocks that hold now, as NVML's mask."),
        reason!("Idle", "gpu_idle", 0x1, "Clocks are low because nothing is running."),
        reason!("Applications Clocks Setting", "applications_clocks_setting", 0x2,
            "Clocks are held down by a setting."),
        reason!("SW Power Cap", "sw_power_cap", 0x4, "Clocks are held down by a power limit."),
        reason!("HW Slowdown", "hw_slowdown", 0x8, "The hardware has cut the clocks by itself."),
        // The report indents these two under the last.
        reason!("    HW Thermal Slowdown", "hw_thermal_slowdown", 0x40,
            "The hardware has cut the clocks because of heat."),
        reason!("    HW Power Brake Slowdown", "hw_power_brake_slowdown", 0x80,
            "The hardware has cut the clocks at the power supply's request."),
        reason!("Sync Boost", "sync_boost", 0x10, "Clocks are held to those of other GPUs."),
        reason!("SW Thermal Slowdown", "sw_thermal_slowdown", 0x20,
            "The firmware has lowered the clocks because of heat."),
        line("Display Clock Setting", "clocks_event_reason_display_clocks_setting", ACTIVE)
            .read(|gpu| reason(gpu, 0x100)),
    ]).section("PERFORMANCE"),
    group("Clocks Event Reasons Counters", "clocks_event_reasons_counters", &[
        counter!("SW Power Capping", "sw_power_cap", "sw_power_cap"),
        counter!("Sync Boost", "sync_boost", "sync_boost"),
        counter!("SW Thermal Slowdown", "sw_therm_slowdown", "sw_thermal_slowdown"),
        counter!("HW Thermal Slowdown", "hw_therm_slowdown", "hw_thermal_slowdown"),
        counter!("HW Power Braking", "hw_power_brake", "hw_power_brake_slowdown"),
    ]).section("PERFORMANCE"),
    line("Sparse Operation Mode", "sparse_operation_mode", ENABLED).section("PERFORMANCE"),
    group("FB Memory Usage", "fb_memory_usage", &[
        line("Total", "total", Mebibytes).csv("memory.total").read(|gpu| is(gpu.memory()?.total))
            .help("The size of the memory that CUDA allocates from."),
        line("Reserved", "reserved", Mebibytes).csv("memory.reserved")
            .read(|gpu| is(gpu.memory()?.reserved))
            .help("Memory that no user of the GPU holds, but that cannot be had."),
        line("Used", "used", Mebibytes).csv("memory.used").read(|gpu| is(gpu.memory()?.used))
            .help("Memory that users of the GPU hold."),
        line("Free", "free", Mebibytes).csv("memory.free").read(|gpu| is(gpu.memory()?.free()))
            .help("Memory that can still be allocated."),
    ]).section("MEMORY"),
    group("BAR1 Memory Usage", "bar1_memory_usage", &[
        line("Total", "total", Mebibytes).read(|gpu| is(gpu.bar1_memory()?.total)),
        line("Used", "used", Mebibytes).private("bar1.used")
            .read(|gpu| is(gpu.bar1_memory()?.used)),
        line("Free", "free", Mebibytes).read(|gpu| is(gpu.bar1_memory()?.free())),
    ]).section("MEMORY"),
    group("Conf Compute Protected Memory Usage", "cc_protected_memory_usage", &[
        line("Total", "total", Mebibytes).csv("protected_memory.total")
            .read(|gpu| fixed(gpu, Bytes(absent::PROTECTED_MEMORY.total))).help(NONE_PROTECTED),
        line("Used", "used", Mebibytes).csv("protected_memory.used")
            .read(|gpu| fixed(gpu, Bytes(absent::PROTECTED_MEMORY.used))).help(NONE_PROTECTED),
        line("Free", "free", Mebibytes).csv("protected_memory.free")
            .read(|gpu| fixed(gpu, Bytes(absent::PROTECTED_MEMORY.free))).help(NONE_PROTECTED),
    ]).section("MEMORY"),
    line("Compute Mode", "compute_mode", Text).csv("compute_mode").section("COMPUTE")
        .read(compute_mode)
        .help("Always Default: any number of processes may use the GPU."),
    group("Utilization", "utilization", &[
        line("GPU", "gpu_util", PERCENT).csv("utilization.gpu")
            .read(|gpu| of(gpu.utilization(Engine::Graphics)))
            .help("How much of the time the shader cores were busy."),
        line("Memory", "memory_util", PERCENT).csv("utilization.memory")
            .read(|gpu| of(gpu.utilization(Engine::Memory)))
            .help("How much of the time the memory bus was busy, not how full the memory is."),
        line("Encoder", "encoder_util", PERCENT).csv("utilization.encoder")
            .read(|gpu| of(gpu.utilization(Engine::Encoder)))
            .help("How much of the time the video encoder was busy."),
        line("Decoder", "decoder_util", PERCENT).csv("utilization.decoder")
            .read(|gpu| of(gpu.utilization(Engine::Decoder)))
            .help("How much of the time the video decoder was busy."),
        line("JPEG", "jpeg_util", PERCENT).csv("utilization.jpeg")
            .read(|gpu| of(gpu.utilization(Engine::Jpeg)))
            .help("How much of the time the JPEG decoder was busy."),
        line("OFA", "ofa_util", PERCENT).csv("utilization.ofa"),
    ]).section("UTILIZATION"),
    group("Encoder Stats", "encoder_stats", &[
        line("Active Sessions", "session_count", Count).csv("encoder.stats.sessionCount"),
        line("Average FPS", "average_fps", Count).csv("encoder.stats.averageFps"),
        line("Average Latency", "average_latency", Count).csv("encoder.stats.averageLatency"),
    ]).section("ENCODER_STATS"),
    group("FBC Stats", "fbc_stats", &[
        line("Active Sessions", "session_count", Count)
            .read(|gpu| fixed(gpu, absent::CAPTURE_STATS.sessionsCount)),
        line("Average FPS", "average_fps", Count)
            .read(|gpu| fixed(gpu, absent::CAPTURE_STATS.averageFPS)),
        line("Average Latency", "average_latency", Count)
            .read(|gpu| fixed(gpu, absent::CAPTURE_STATS.averageLatency)),
    ]).section("FBC_STATS"),
];

#[rustfmt::skip]
pub static SENSORS: &[Field] = &[
    group("Temperature", "temperature", &[
        line("GPU Current Temp", "gpu_temp", DEGREES).csv("temperature.gpu")
            .read(|gpu| of(gpu.temperature(Sensor::Gpu)))
            .help("The temperature of the die, in degrees Celsius."),
        line("GPU T.Limit Temp", "gpu_temp_tlimit", DEGREES).csv("temperature.gpu.tlimit")
            .read(|gpu| of(gpu.temperature_margin()))
            .help("How many degrees the sensor nearest to its slowdown limit is below it."),
        line("GPU Shutdown Temp", "gpu_temp_max_threshold", DEGREES)
            .read(|gpu| of(gpu.threshold(Threshold::Shutdown))),
        line("GPU Slowdown Temp", "gpu_temp_slow_threshold", DEGREES)
            .read(|gpu| of(gpu.threshold(Threshold::Slowdown))),
        line("GPU Max Operating Temp", "gpu_temp_max_gpu_threshold", DEGREES)
            .read(|gpu| of(gpu.threshold(Threshold::Slowdown))),
        line("GPU Target Temperature", "gpu_target_temperature", DEGREES),
        line("Memory Current Temp", "memory_temp", DEGREES).csv("temperature.memory").bare()
            .read(|gpu| of(gpu.temperature(Sensor::Memory)))
            .help("The temperature of the memory, in degrees Celsius."),
        line("Memory Max Operating Temp", "gpu_temp_max_mem_threshold", DEGREES)
            .read(|gpu| of(gpu.threshold(Threshold::MemorySlowdown))),
    ]).section("TEMPERATURE"),
    group("Supported GPU Target Temp", "supported_gpu_target_temp", &[
        line("GPU Target Temp Min", "gpu_target_temp_min", DEGREES),
        line("GPU Target Temp Max", "gpu_target_temp_max", DEGREES),
    ]).section("SUPPORTED_GPU_TARGET_TEMP").shown(Shown::OnRequest),
    group("GPU Power Readings", "gpu_power_readings", POWER).section("POWER"),
    // NVIDIA's label ends in a space.
    group("GPU Memory Power Readings ", "gpu_memory_power_readings", &[
        line("Average Power Draw", "average_power_draw", Watts),
        line("Instantaneous Power Draw", "instant_power_draw", Watts),
    ]).section("POWER"),
    group("Module Power Readings", "module_power_readings", &[
        POWER_STATE,
        line("Average Power Draw", "average_power_draw", Watts).csv("module.power.draw.average")
            .read(|gpu| of(gpu.power(Draw::Module)))
            .help("The power drawn by an APU as a whole, with its CPU."),
        line("Instantaneous Power Draw", "instant_power_draw", Watts)
            .csv("module.power.draw.instant").read(|gpu| of(gpu.power(Draw::Module)))
            .help("The same as module.power.draw.average."),
        line("Current Power Limit", "current_power_limit", Watts)
            .csv("module.enforced.power.limit module.power.current_limit"),
        line("Requested Power Limit", "requested_power_limit", Watts)
            .csv("module.power.limit module.power.requested_limit"),
        line("Default Power Limit", "default_power_limit", Watts).csv("module.power.default_limit"),
        line("Min Power Limit", "min_power_limit", Watts).csv("module.power.min_limit"),
        line("Max Power Limit", "max_power_limit", Watts).csv("module.power.max_limit"),
    ]).section("POWER"),
    line("Power Smoothing", "power_smoothing", Text).section("POWER_SMOOTHING"),
    group("", "", SMOOTHING),
    group("Workload Power Profiles", "power_profiles", &[
        line("Requested Profiles", "power_profile_requested_profiles", Text),
        line("Enforced Profiles", "power_profile_enforced_profiles", Text),
    ]).section("POWER_PROFILES"),
    line("EDPp Multiplier", "edpp_multiplier", FinePercent).csv("edpp_multiplier").section("POWER"),
    group("", "", CLOCKS).section("CLOCK"),
    group("Voltage", "", &[line("Graphics", "", Unit("mV"))])
        .section("VOLTAGE").shown(Shown::OnRequest),
];

const POWER_STATE: Field = line("", "power_state", State)
    .read(|gpu| current(gpu).and_then(|()| of(gpu.performance_state())));

#[rustfmt::skip]
const POWER: &[Field] = &[
    POWER_STATE,
    csv("power.management", ENABLED)
        .read(|gpu| current(gpu).and_then(|()| of(gpu.power_limit(Limit::Current).map(|_| true))))
        .help("Enabled if the GPU has a power limit. Deprecated from driver 590."),
    // Older releases of Telegraf know only this tag.
    line("", "power_draw", Watts).shown(Shown::BeforeDriver(590)).csv("power.draw")
        .read(|gpu| of(gpu.power(Draw::Any)))
        .help("The power drawn. On APUs with one sensor it includes the CPU's."),
    line("Average Power Draw", "average_power_draw", Watts)
        .csv("power.draw.average gpu.power.draw.average").read(|gpu| of(gpu.power(Draw::Any)))
        .help("The power drawn as the hardware averages it, else at this instant."),
    line("Instantaneous Power Draw", "instant_power_draw", Watts)
        .csv("power.draw.instant gpu.power.draw.instant")
        .read(|gpu| of(gpu.power(Draw::Instant).or_try(|| gpu.power(Draw::Any))))
        .help("The power drawn at this instant, else as the hardware averages it."),
    line("Current Power Limit", "current_power_limit", Watts)
        .csv("enforced.power.limit gpu.power.current_limit")
        .read(|gpu| of(gpu.power_limit(Limit::Current))).help("The power limit in force."),
    line("Requested Power Limit", "requested_power_limit", Watts)
        .csv("power.limit gpu.power.requested_limit")
        .read(|gpu| of(gpu.power_limit(Limit::Current))).help("The power limit that -pl sets."),
    line("Default Power Limit", "default_power_limit", Watts)
        .csv("power.default_limit gpu.power.default_limit")
        .read(|gpu| of(gpu.power_limit(Limit::Default))).help("The power limit after boot."),
    line("Min Power Limit", "min_power_limit", Watts).csv("power.min_limit gpu.power.min_limit")
        .read(|gpu| of(gpu.power_limit(Limit::Min))).help("The lowest limit that can be set."),
    line("Max Power Limit", "max_power_limit", Watts).csv("power.max_limit gpu.power.max_limit")
        .read(|gpu| of(gpu.power_limit(Limit::Max))).help("The highest limit that can be set."),
    csv("gpu.base.current", Watts),
    csv("gpu.base.requested", Watts),
    csv("gpu.base.default", Watts),
    csv("gpu.base.min", Watts),
    csv("gpu.base.max", Watts),
];

const SMOOTHING: &[Field] = &[
    csv("power_smoothing.active_profile", Text),
    csv("power_smoothing.admin_override.percent_tmp_floor", PERCENT),
    csv("power_smoothing.admin_override.primary_floor_act_offset", Watts),
    csv("power_smoothing.admin_override.primary_floor_act_window_multiplier", Text),
    csv("power_smoothing.admin_override.primary_floor_tar_window_multiplier", Text),
    csv("power_smoothing.admin_override.ramp_down_hysteresis", Unit("ms")),
    csv("power_smoothing.admin_override.ramp_down_rate", Unit("W/s")),
    csv("power_smoothing.admin_override.ramp_up_rate", Unit("W/s")),
    csv("power_smoothing.admin_override.secondary_power_floor", Watts),
    csv("power_smoothing.curr_profile.percent_tmp_floor", PERCENT),
    csv("power_smoothing.curr_profile.primary_floor_act_offset", Watts),
    csv("power_smoothing.curr_profile.primary_floor_act_window_multiplier", Text),
    csv("power_smoothing.curr_profile.primary_floor_tar_window_multiplier", Text),
    csv("power_smoothing.curr_profile.ramp_down_hysteresis", Unit("ms")),
    csv("power_smoothing.curr_profile.ramp_down_rate", Unit("W/s")),
    csv("power_smoothing.curr_profile.ramp_up_rate", Unit("W/s")),
    csv("power_smoothing.curr_profile.secondary_power_floor", Watts),
    csv("power_smoothing.delayed_power_smoothing_supported", Text),
    csv("power_smoothing.enabled", Text),
    csv("power_smoothing.hw_lifetime_remaining_percent", PERCENT),
    csv("power_smoothing.imm_ramp_down", Text),
    csv("power_smoothing.max_percent_tmp_floor", PERCENT),
    csv("power_smoothing.min_percent_tmp_floor", PERCENT),
    csv("power_smoothing.min_primary_floor_activation_offset", Watts),
    csv("power_smoothing.min_primary_floor_activation_point", Watts),
    csv("power_smoothing.num_preset_profiles", Text),
    csv("power_smoothing.primary_power_floor", Watts),
    csv("power_smoothing.priv_level", Text),
    csv("power_smoothing.secondary_power_floor", Watts),
    csv("power_smoothing.soc_power_smoothing_enabled", Text),
    csv("power_smoothing.tmp_ceil", Watts),
    csv("power_smoothing.tmp_floor", Watts),
    csv("power_smoothing.window_multiplier", Unit("ms")),
];

#[rustfmt::skip]
const CLOCKS: &[Field] = &[
    group("Clocks", "clocks", &[
        line("Graphics", "graphics_clock", MEGAHERTZ).csv("clocks.current.graphics clocks.gr")
            .read(|gpu| of(gpu.clock(Clock::Graphics))).help("The clock of the shader cores."),
        line("SM", "sm_clock", MEGAHERTZ).csv("clocks.current.sm clocks.sm")
            .read(|gpu| of(gpu.clock(Clock::Graphics)))
            .help("The same as clocks.current.graphics."),
        line("Memory", "mem_clock", MEGAHERTZ).csv("clocks.current.memory clocks.mem")
            .read(|gpu| of(gpu.clock(Clock::Memory))).help("The clock of the memory."),
        line("Video", "video_clock", MEGAHERTZ).csv("clocks.current.video clocks.video")
            .read(|gpu| of(gpu.clock(Clock::Video))).help("The clock of the video block."),
    ]),
    group("Applications Clocks", "applications_clocks", &[
        line("Graphics", "graphics_clock", MEGAHERTZ).read(withdrawn).help(NO_APPLICATIONS_CLOCKS)
            .csv("clocks.applications.graphics clocks.applications.gr"),
        line("Memory", "mem_clock", MEGAHERTZ).read(withdrawn).help(NO_APPLICATIONS_CLOCKS)
            .csv("clocks.applications.memory clocks.applications.mem"),
    ]),
    group("Default Applications Clocks", "default_applications_clocks", &[
        line("Graphics", "graphics_clock", MEGAHERTZ).read(withdrawn).help(NO_APPLICATIONS_CLOCKS)
            .csv("clocks.default_applications.graphics clocks.default_applications.gr"),
        line("Memory", "mem_clock", MEGAHERTZ).read(withdrawn).help(NO_APPLICATIONS_CLOCKS)
            .csv("clocks.default_applications.memory clocks.default_applications.mem"),
    ]),
    line("", "", Text).private("memory_lock")
        .read(|gpu| of(gpu.lock_choices(Clock::Memory).map(|_| "Runtime modifiable"))),
    group("Deferred Clocks", "deferred_clocks", &[line("Memory", "mem_clock", MEGAHERTZ)]),
    group("Max Clocks", "max_clocks", &[
        line("Graphics", "graphics_clock", MEGAHERTZ).csv("clocks.max.graphics clocks.max.gr")
            .read(|gpu| of(gpu.max_clock(Clock::Graphics)))
            .help("The highest clock of the shader cores."),
        line("SM", "sm_clock", MEGAHERTZ).csv("clocks.max.sm")
            .read(|gpu| of(gpu.max_clock(Clock::Graphics)))
            .help("The same as clocks.max.graphics."),
        line("Memory", "mem_clock", MEGAHERTZ).csv("clocks.max.memory clocks.max.mem")
            .read(|gpu| of(gpu.max_clock(Clock::Memory))).help("The highest clock of the memory."),
        line("Video", "video_clock", MEGAHERTZ).read(|gpu| of(gpu.max_clock(Clock::Video))),
    ]),
    group("Max Customer Boost Clocks", "max_customer_boost_clocks", &[
        line("Graphics", "graphics_clock", MEGAHERTZ),
    ]),
    group("Clock Policy", "clock_policy", &[
        line("Auto Boost", "auto_boost", Text),
        line("Auto Boost Default", "auto_boost_default", Text),
    ]),
];

#[rustfmt::skip]
pub static REST: &[Field] = &[
    group("Fabric", "fabric", &[
        line("State", "state", Text).csv("fabric.state").bare(),
        line("Status", "status", Text).csv("fabric.status").bare(),
        line("CliqueId", "cliqueId", Count).csv("fabric.cliqueId").bare(),
        line("ClusterUUID", "clusterUuid", Text).csv("fabric.clusterUuid").bare(),
        group("Health", "health", &[
            line("Summary", "summary", Text).csv("fabric.health.summary").bare(),
            line("Bandwidth", "bandwidth", Text).csv("fabric.health.bandwidth").bare(),
            line("Route Recovery in progress", "route_recovery_in_progress", Text)
                .csv("fabric.health.route_recovery_in_progress").bare(),
            line("Route Unhealthy", "route_unhealthy", Text)
                .csv("fabric.health.route_unhealthy").bare(),
            line("Access Timeout Recovery", "access_timeout_recovery", Text)
                .csv("fabric.health.access_timeout_recovery").bare(),
            line("Incorrect Configuration", "incorrect_configuration", Text)
                .csv("fabric.health.incorrect_configuration").bare(),
            line("Partition Assigned", "partition_assigned", Text).shown(Shown::FromDriver(595))
                .csv("fabric.health.partition_assigned").bare(),
        ]),
    ]),
    list("Supported Clocks", "supported_clocks", Shape::ClockLevels)
        .section("SUPPORTED_CLOCKS").shown(Shown::OnRequest),
    list("Processes", "processes", Shape::Processes).section("PIDS"),
    list("Accounted Processes", "accounted_processes", Shape::Empty(""))
        .section("ACCOUNTING").shown(Shown::OnRequest),
    group("Capabilities", "capabilities", &[
        line("EGM", "egm", Text).read(extended_gpu_memory),
    ]),
];
