//! Fans. Speeds are in percent of the highest.

use super::prelude::*;

/// The number of fans that can be read.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetNumFans(
    device: nvmlDevice_t,
    count: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, count, |gpu| Ok(gpu.fan_count()?))
}

/// The speed of the first fan.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetFanSpeed(
    device: nvmlDevice_t,
    percent: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, percent, |gpu| Ok(gpu.fan_speed(0)?.get()))
}

/// The speed of a fan.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetFanSpeed_v2(
    device: nvmlDevice_t,
    fan: c_uint,
    percent: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, percent, |gpu| Ok(gpu.fan_speed(fan)?.get()))
}

/// A fan's revolutions per minute.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetFanSpeedRPM(
    device: nvmlDevice_t,
    speed: *mut nvmlFanSpeedInfo_t,
) -> nvmlReturn_t {
    answer(device, speed, |gpu| {
        let version = nvmlFanSpeedInfo_v1;
        let fan = versioned(speed, version)?.fan();
        Ok(nvmlFanSpeedInfo_t { version, fan, speed: gpu.fan_rpm(fan)?.get() })
    })
}

/// The speed that a fan is being driven at.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetTargetFanSpeed(
    device: nvmlDevice_t,
    fan: c_uint,
    percent: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, percent, |gpu| Ok(gpu.fan_target(fan)?.get()))
}

/// The lowest and highest speed that can be set.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetMinMaxFanSpeed(
    device: nvmlDevice_t,
    min: *mut c_uint,
    max: *mut c_uint,
) -> nvmlReturn_t {
    answer_both(device, [min, max], |gpu| {
        let (lowest, highest) = gpu.fan_range()?;
        Ok((lowest.get(), highest.get()))
    })
}

/// Whether the firmware or the user controls a fan.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetFanControlPolicy_v2(
    device: nvmlDevice_t,
    fan: c_uint,
    policy: *mut nvmlFanControlPolicy_t,
) -> nvmlReturn_t {
    answer(device, policy, |gpu| match gpu.fan_policy(fan)? {
        FanPolicy::Automatic => Ok(NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW),
        FanPolicy::Manual => Ok(NVML_FAN_POLICY_MANUAL),
    })
}

/// Sets who controls a fan.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetFanControlPolicy(
    device: nvmlDevice_t,
    fan: c_uint,
    policy: nvmlFanControlPolicy_t,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    let policy = match policy {
        NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW => FanPolicy::Automatic,
        NVML_FAN_POLICY_MANUAL => FanPolicy::Manual,
        _ => return Err(INVALID_ARGUMENT),
    };
    Ok(gpu.set_fan_policy(fan, policy)?)
}

/// Takes a fan from the firmware's control and holds it at a speed.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetFanSpeed_v2(
    device: nvmlDevice_t,
    fan: c_uint,
    percent: c_uint,
) -> nvmlReturn_t {
    Ok(gpu_of(device)?
        .set_fan_speed(fan, Percent::new(percent.into()).map_err(|_| INVALID_ARGUMENT)?)?)
}

/// Puts back what a set speed or policy has replaced. With neither, nothing is changed.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceSetDefaultFanSpeed_v2(
    device: nvmlDevice_t,
    fan: c_uint,
) -> nvmlReturn_t {
    Ok(gpu_of(device)?.reset_fan(fan)?)
}

/// A variable signal that cools the GPU, for a fan whose speed can be set.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCoolerInfo(
    device: nvmlDevice_t,
    info: *mut nvmlCoolerInfo_t,
) -> nvmlReturn_t {
    answer(device, info, |gpu| {
        let version = nvmlCoolerInfo_v1;
        let index = versioned(info, version)?.index();
        gpu.fan_policy(index)?;
        gpu.fan_range()?;
        Ok(nvmlCoolerInfo_t {
            version,
            index,
            signalType: NVML_THERMAL_COOLER_SIGNAL_VARIABLE,
            target: NVML_THERMAL_COOLER_TARGET_GPU,
        })
    })
}
