//! What a GPU is.
// The core's enums are not exhaustive, so this is what tells of a variant that has no C value.
#![warn(clippy::wildcard_enum_match_arm)]
#![allow(clippy::wildcard_in_or_patterns)]

use super::prelude::*;

/// The product's name, in under 64 bytes and without commas.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(name, length)]
pub unsafe extern "C" fn nvmlDeviceGetName(
    device: nvmlDevice_t,
    name: *mut c_char,
    length: c_uint,
) -> nvmlReturn_t {
    answer_text(device, name, |gpu| Ok(gpu.name()))
}

/// CUDA's UUID where that is unique, else one derived from the PCI address and ids.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(uuid, length)]
pub unsafe extern "C" fn nvmlDeviceGetUUID(
    device: nvmlDevice_t,
    uuid: *mut c_char,
    length: c_uint,
) -> nvmlReturn_t {
    answer_text(device, uuid, |gpu| Ok(gpu.uuid_text()))
}

/// The board's serial number.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(serial, length)]
pub unsafe extern "C" fn nvmlDeviceGetSerial(
    device: nvmlDevice_t,
    serial: *mut c_char,
    length: c_uint,
) -> nvmlReturn_t {
    answer_text(device, serial, Device::serial)
}

/// The board's part number.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(partNumber, length)]
pub unsafe extern "C" fn nvmlDeviceGetBoardPartNumber(
    device: nvmlDevice_t,
    partNumber: *mut c_char,
    length: c_uint,
) -> nvmlReturn_t {
    answer_text(device, partNumber, Device::part_number)
}

/// The version of the video BIOS.
#[apply(entry)]
#[unsafe(no_mangle)]
#[array(version, length)]
pub unsafe extern "C" fn nvmlDeviceGetVbiosVersion(
    device: nvmlDevice_t,
    version: *mut c_char,
    length: c_uint,
) -> nvmlReturn_t {
    answer_text(device, version, Device::vbios_version)
}

/// The number of the device node: N of `/dev/dri/renderD<128 + N>`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetMinorNumber(
    device: nvmlDevice_t,
    minor: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, minor, |gpu| Ok(gpu.minor_number()?))
}

/// A number for the board, made of its PCI domain and bus.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetBoardId(
    device: nvmlDevice_t,
    id: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, id, |gpu| Ok(gpu.board_id()))
}

/// The compute capability that CUDA code should be built for.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCudaComputeCapability(
    device: nvmlDevice_t,
    major: *mut c_int,
    minor: *mut c_int,
) -> nvmlReturn_t {
    let capability = gpu_of(device)?.capability();
    minor.valid()?;
    major.set(capability.major)?;
    minor.set(capability.minor)
}

/// The NVIDIA architecture that the compute capability belongs to.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetArchitecture(
    device: nvmlDevice_t,
    architecture: *mut nvmlDeviceArchitecture_t,
) -> nvmlReturn_t {
    answer(device, architecture, |gpu| {
        Ok(match gpu.architecture() {
            Architecture::Kepler => NVML_DEVICE_ARCH_KEPLER,
            Architecture::Maxwell => NVML_DEVICE_ARCH_MAXWELL,
            Architecture::Pascal => NVML_DEVICE_ARCH_PASCAL,
            Architecture::Volta => NVML_DEVICE_ARCH_VOLTA,
            Architecture::Turing => NVML_DEVICE_ARCH_TURING,
            Architecture::Ampere => NVML_DEVICE_ARCH_AMPERE,
            Architecture::Ada => NVML_DEVICE_ARCH_ADA,
            Architecture::Hopper => NVML_DEVICE_ARCH_HOPPER,
            Architecture::Blackwell => NVML_DEVICE_ARCH_BLACKWELL,
            Architecture::Rubin => NVML_DEVICE_ARCH_RUBIN,
            Architecture::Unknown | _ => NVML_DEVICE_ARCH_UNKNOWN,
        })
    })
}

/// NVIDIA's product line, which is unknown for other vendors' GPUs.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetBrand(
    device: nvmlDevice_t,
    brand: *mut nvmlBrandType_t,
) -> nvmlReturn_t {
    answer(device, brand, |gpu| {
        Ok(match gpu.brand() {
            Brand::GeForce => NVML_BRAND_GEFORCE,
            Brand::Titan => NVML_BRAND_TITAN,
            Brand::Quadro => NVML_BRAND_QUADRO,
            Brand::Tesla => NVML_BRAND_TESLA,
            Brand::NvidiaRtx => NVML_BRAND_NVIDIA_RTX,
            Brand::Nvidia => NVML_BRAND_NVIDIA,
            Brand::Unknown | _ => NVML_BRAND_UNKNOWN,
        })
    })
}

/// The number of shader cores.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetNumGpuCores(
    device: nvmlDevice_t,
    count: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, count, |gpu| Ok(gpu.core_count()?))
}

/// The interrupt number.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetIrqNum(
    device: nvmlDevice_t,
    irq: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, irq, |gpu| Ok(gpu.irq()?))
}

/// Whether a display is being driven.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetDisplayActive(
    device: nvmlDevice_t,
    active: *mut nvmlEnableState_t,
) -> nvmlReturn_t {
    answer(device, active, |gpu| Ok(gpu.display_active()?.into()))
}

/// Whether a display is plugged in. Deprecated if the driver version is 590 or later.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetDisplayMode(
    device: nvmlDevice_t,
    attached: *mut nvmlEnableState_t,
) -> nvmlReturn_t {
    answer(device, attached, |gpu| {
        session::unless_deprecated()?;
        Ok(gpu.display_attached()?.into())
    })
}

/// The number in the chip's fuses: AMD's unique id.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPdi(
    device: nvmlDevice_t,
    pdi: *mut nvmlPdi_t,
) -> nvmlReturn_t {
    answer(device, pdi, |gpu| {
        let version = nvmlPdi_v1;
        versioned(pdi, version)?;
        Ok(nvmlPdi_t { version, value: gpu.identity().chip_id.ok_or(NOT_SUPPORTED)? })
    })
}
