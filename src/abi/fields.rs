//! Several readings in one call, by field id.

use super::prelude::*;
use super::{ecc, nvlink, temperature};
use omnivml::internal::time;

enum Value {
    Narrow(c_uint),
    Wide(c_ulonglong),
    Real(f64),
}

fn read(gpu: &Device, field: c_uint, scope: c_uint) -> Status<Value> {
    use Value::{Narrow, Real, Wide};
    let power = |power: Result<Power>| match scope {
        NVML_POWER_SCOPE_GPU => Ok(Narrow(power?.milliwatts())),
        _ => Err(NOT_SUPPORTED),
    };
    let errors = |scope, kind| ecc::errors(gpu, scope, kind, NVML_VOLATILE_ECC).map(Wide);
    let retired = |cause| Ok(Narrow(ecc::retired(gpu, cause)?.len() as c_uint));
    let speed = |link| nvlink::far_end(gpu, link)?.link_speed.map(Narrow).ok_or(NOT_SUPPORTED);
    match field {
        NVML_FI_DEV_ECC_CURRENT | NVML_FI_DEV_ECC_PENDING => Ok(Narrow(gpu.ecc_enabled()?.into())),
        NVML_FI_DEV_ECC_SBE_VOL_TOTAL => errors(EccScope::Total, NVML_MEMORY_ERROR_TYPE_CORRECTED),
        NVML_FI_DEV_ECC_DBE_VOL_TOTAL => {
            errors(EccScope::Total, NVML_MEMORY_ERROR_TYPE_UNCORRECTED)
        }
        NVML_FI_DEV_ECC_SBE_VOL_DEV => errors(EccScope::Dram, NVML_MEMORY_ERROR_TYPE_CORRECTED),
        NVML_FI_DEV_ECC_DBE_VOL_DEV => errors(EccScope::Dram, NVML_MEMORY_ERROR_TYPE_UNCORRECTED),
        NVML_FI_DEV_RETIRED_SBE => {
            retired(NVML_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS)
        }
        NVML_FI_DEV_RETIRED_DBE => retired(NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR),
        NVML_FI_DEV_RETIRED_PENDING | NVML_FI_DEV_RETIRED_PENDING_DBE => {
            ecc::any_pending(gpu).map(Narrow)
        }
        NVML_FI_DEV_MEMORY_TEMP => {
            temperature::unsigned(gpu.temperature(Sensor::Memory)?).map(Narrow)
        }
        NVML_FI_DEV_GPU_TEMP => Ok(Real(gpu.temperature(Sensor::Gpu)?.exact())),
        NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION | NVML_FI_DEV_ENERGY => {
            Ok(Wide(gpu.energy()?.millijoules()))
        }
        NVML_FI_DEV_NVLINK_LINK_COUNT => {
            Ok(Narrow(gpu.fabric_links().optional()?.map_or(0, |links| links.len() as c_uint)))
        }
        NVML_FI_DEV_NVLINK_SPEED_MBPS_L0..=NVML_FI_DEV_NVLINK_SPEED_MBPS_L5 => {
            speed(field - NVML_FI_DEV_NVLINK_SPEED_MBPS_L0)
        }
        NVML_FI_DEV_NVLINK_SPEED_MBPS_L6..=NVML_FI_DEV_NVLINK_SPEED_MBPS_L11 => {
            speed(field - NVML_FI_DEV_NVLINK_SPEED_MBPS_L6 + 6)
        }
        // A chip's links all run at one speed.
        NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON => speed(0),
        NVML_FI_DEV_NVLINK_GET_SPEED => speed(scope),
        NVML_FI_DEV_NVLINK_GET_STATE => {
            nvlink::far_end(gpu, scope).map(|_| Narrow(NVML_NVLINK_STATE_ACTIVE))
        }
        NVML_FI_DEV_NVLINK_GET_VERSION => {
            nvlink::far_end(gpu, scope)?.link_generation.map(Narrow).ok_or(NOT_SUPPORTED)
        }
        NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT => Ok(Narrow(0)),
        NVML_FI_DEV_PCIE_REPLAY_COUNTER => {
            Ok(Narrow(gpu.pcie_replays()?.try_into().unwrap_or(c_uint::MAX)))
        }
        // Most GPUs have one of the two. zeus needs the instant one, so each stands in for the other.
        NVML_FI_DEV_POWER_AVERAGE | NVML_FI_DEV_POWER_INSTANT
            if scope == NVML_POWER_SCOPE_MODULE =>
        {
            Ok(Narrow(gpu.power(Draw::Module)?.milliwatts()))
        }
        NVML_FI_DEV_POWER_AVERAGE => power(gpu.power(Draw::Any)),
        NVML_FI_DEV_POWER_INSTANT => {
            power(gpu.power(Draw::Instant).or_try(|| gpu.power(Draw::Any)))
        }
        NVML_FI_DEV_POWER_MIN_LIMIT => power(gpu.power_limit(Limit::Min)),
        NVML_FI_DEV_POWER_MAX_LIMIT => power(gpu.power_limit(Limit::Max)),
        NVML_FI_DEV_POWER_DEFAULT_LIMIT => power(gpu.power_limit(Limit::Default)),
        NVML_FI_DEV_POWER_CURRENT_LIMIT | NVML_FI_DEV_POWER_REQUESTED_LIMIT => {
            power(gpu.power_limit(Limit::Current))
        }
        _ => Err(NOT_SUPPORTED),
    }
}

fn fill(gpu: &Device, fieldId: c_uint, scopeId: c_uint) -> nvmlFieldValue_t {
    let start = time::now();
    let result = read(gpu, fieldId, scopeId);
    let mut entry = nvmlFieldValue_t {
        fieldId,
        scopeId,
        timestamp: microseconds(time::wall_clock()) as i64,
        latencyUsec: time::since(start).as_micros() as i64,
        valueType: NVML_VALUE_TYPE_UNSIGNED_INT,
        nvmlReturn: NVML_SUCCESS,
        value: nvmlValue_t { ullVal: 0 },
    };
    match result {
        Ok(Value::Narrow(value)) => entry.value.uiVal = value,
        Ok(Value::Wide(value)) => {
            (entry.valueType, entry.value.ullVal) = (NVML_VALUE_TYPE_UNSIGNED_LONG_LONG, value)
        }
        Ok(Value::Real(value)) => {
            (entry.valueType, entry.value.dVal) = (NVML_VALUE_TYPE_DOUBLE, value)
        }
        Err(Code(code)) => entry.nvmlReturn = code,
    }
    entry
}

/// Fills in each entry. The call succeeds whatever they hold; each has a return code of its own.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(values, count)]
pub unsafe extern "C" fn nvmlDeviceGetFieldValues(
    device: nvmlDevice_t,
    count: c_int,
    values: *mut nvmlFieldValue_t,
) -> nvmlReturn_t {
    let gpu = gpu_of(device)?;
    if count < 0 {
        return Err(INVALID_ARGUMENT);
    }
    for entry in values.valid()?.items() {
        let (field, scope) = entry.field_and_scope()?;
        entry.set(fill(gpu, field, scope))?;
    }
    Ok(())
}
