//! Prints what the nvml-wrapper crate reads from each GPU, as JSON.

use nvml_wrapper::{
    Device, Nvml,
    enum_wrappers::device::{Clock, TemperatureSensor},
    enums::device::{SampleValue, UsedGpuMemory},
    error::NvmlError,
    struct_wrappers::device::ProcessInfo,
    structs::device::FieldId,
    sys_exports::field_id::NVML_FI_DEV_POWER_AVERAGE,
};
use serde_json::{Value, json};

fn process(info: &ProcessInfo) -> Value {
    match info.used_gpu_memory {
        UsedGpuMemory::Used(bytes) => json!([info.pid, bytes]),
        UsedGpuMemory::Unavailable => json!([info.pid, null]),
    }
}

fn power_field(gpu: &Device) -> Result<Option<u32>, NvmlError> {
    let field = gpu.field_values_for(&[FieldId(NVML_FI_DEV_POWER_AVERAGE)])?.remove(0)?;
    Ok(match field.value? {
        SampleValue::U32(milliwatts) => Some(milliwatts),
        _ => None,
    })
}

fn describe(nvml: &Nvml, index: u32) -> Result<Value, NvmlError> {
    let gpu = nvml.device_by_index(index)?;
    let (memory, bus_id) = (gpu.memory_info()?, gpu.pci_info()?.bus_id);
    Ok(json!({
        "name": gpu.name()?,
        "index_by_uuid": nvml.device_by_uuid(gpu.uuid()?)?.index()?,
        "index_by_bus_id": nvml.device_by_pci_bus_id(bus_id.as_str())?.index()?,
        "bus_id": bus_id,
        "used": memory.used,
        "total": memory.total,
        "busy": gpu.utilization_rates()?.gpu,
        "celsius": gpu.temperature(TemperatureSensor::Gpu)?,
        "milliwatts": gpu.power_usage()?,
        "milliwatts_field": power_field(&gpu)?,
        "megahertz": gpu.clock_info(Clock::SM)?,
        "processes": Value::from_iter(gpu.running_compute_processes()?.iter().map(process)),
    }))
}

fn main() -> Result<(), NvmlError> {
    // Each round loads the library, and unloads it at the end.
    for _ in 0..2 {
        let nvml = Nvml::init()?;
        let gpus = (0..nvml.device_count()?).map(|index| describe(&nvml, index));
        println!("{}", gpus.collect::<Result<Value, _>>()?);
        nvml.shutdown()?;
    }
    Ok(())
}
