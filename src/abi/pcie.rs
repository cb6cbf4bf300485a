//! The PCI identity, and the link between the card and the machine.

use super::pointer::c_array;
use super::prelude::*;

/// The part of `nvmlPciInfo_t` that every release of NVML has had. py3nvml and nvidia-ml-py3 give
/// the older calls 52 bytes, and today's struct has 68.
#[repr(C)]
pub(super) struct OldPciInfo([c_char; 16], [c_uint; 5]);

pub(super) fn info(pci: &PciInfo) -> nvmlPciInfo_t {
    nvmlPciInfo_t {
        busIdLegacy: c_array(&pci.address.to_string().to_ascii_uppercase()),
        domain: pci.address.domain,
        bus: pci.address.bus.into(),
        device: pci.address.device.into(),
        pciDeviceId: pci.combined_id(),
        pciSubSystemId: pci.combined_subsystem_id(),
        busId: c_array(&pci.address.bus_id()),
    }
}

pub(super) fn old_info(pci: &PciInfo) -> OldPciInfo {
    let new = info(pci);
    OldPciInfo(
        new.busIdLegacy,
        [new.domain, new.bus, new.device, new.pciDeviceId, new.pciSubSystemId],
    )
}

/// The bus address and ids.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPciInfo_v3(
    device: nvmlDevice_t,
    pci: *mut nvmlPciInfo_t,
) -> nvmlReturn_t {
    answer(device, pci, |gpu| Ok(info(gpu.pci())))
}

/// As `nvmlDeviceGetPciInfo_v3`, but `busId` is not written: old callers' structs end before it.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPciInfo_v2(
    device: nvmlDevice_t,
    pci: *mut nvmlPciInfo_t,
) -> nvmlReturn_t {
    pci.set_prefix(old_info(gpu_of(device)?.pci()))
}

/// As `nvmlDeviceGetPciInfo_v2`.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPciInfo(
    device: nvmlDevice_t,
    pci: *mut nvmlPciInfo_t,
) -> nvmlReturn_t {
    pci.set_prefix(old_info(gpu_of(device)?.pci()))
}

/// The bus address, ids and class.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPciInfoExt(
    device: nvmlDevice_t,
    pci: *mut nvmlPciInfoExt_t,
) -> nvmlReturn_t {
    answer(device, pci, |gpu| {
        let version = nvmlPciInfoExt_v1;
        versioned(pci, version)?;
        let nvmlPciInfo_t { domain, bus, device, pciDeviceId, pciSubSystemId, busId, .. } =
            info(gpu.pci());
        let [_, baseClass, subClass, _] = gpu.pci().class.to_be_bytes().map(c_uint::from);
        Ok(nvmlPciInfoExt_t {
            version,
            domain,
            bus,
            device,
            pciDeviceId,
            pciSubSystemId,
            baseClass,
            subClass,
            busId,
        })
    })
}

/// PCI Express for a GPU that is on the PCI bus, else unknown.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetBusType(
    device: nvmlDevice_t,
    kind: *mut nvmlBusType_t,
) -> nvmlReturn_t {
    answer(device, kind, |gpu| {
        Ok(if gpu.is_on_pci() { NVML_BUS_TYPE_PCIE } else { NVML_BUS_TYPE_UNKNOWN })
    })
}

/// The link's present generation.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCurrPcieLinkGeneration(
    device: nvmlDevice_t,
    generation: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, generation, |gpu| Ok(gpu.pcie_link(Link::Current)?.generation))
}

/// The link's present width.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetCurrPcieLinkWidth(
    device: nvmlDevice_t,
    lanes: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, lanes, |gpu| Ok(gpu.pcie_link(Link::Current)?.width))
}

/// A lane's present rate in MT/s.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPcieSpeed(
    device: nvmlDevice_t,
    megatransfers: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, megatransfers, |gpu| Ok(gpu.pcie_link(Link::Current)?.megatransfers()?))
}

/// The highest generation of card and slot together.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetMaxPcieLinkGeneration(
    device: nvmlDevice_t,
    generation: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, generation, |gpu| Ok(gpu.pcie_link(Link::Max)?.generation))
}

/// The greatest width of card and slot together.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetMaxPcieLinkWidth(
    device: nvmlDevice_t,
    lanes: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, lanes, |gpu| Ok(gpu.pcie_link(Link::Max)?.width))
}

/// The highest generation of the card alone.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetGpuMaxPcieLinkGeneration(
    device: nvmlDevice_t,
    generation: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, generation, |gpu| Ok(gpu.pcie_link(Link::CardMax)?.generation))
}

/// The card's highest rate as an `NVML_PCIE_LINK_MAX_SPEED_` constant, which equals its generation.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPcieLinkMaxSpeed(
    device: nvmlDevice_t,
    speed: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, speed, |gpu| Ok(gpu.pcie_link(Link::CardMax)?.generation))
}

/// How many packets the link has had to send again.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPcieReplayCounter(
    device: nvmlDevice_t,
    count: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, count, |gpu| Ok(gpu.pcie_replays()?.try_into().unwrap_or(c_uint::MAX)))
}

/// The link's traffic in KiB/s. Only NVIDIA's library measures it.
#[apply(entry)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvmlDeviceGetPcieThroughput(
    device: nvmlDevice_t,
    counter: nvmlPcieUtilCounter_t,
    value: *mut c_uint,
) -> nvmlReturn_t {
    answer(device, value, |gpu| {
        if counter >= NVML_PCIE_UTIL_COUNT {
            return Err(INVALID_ARGUMENT);
        }
        let traffic = gpu.pcie_throughput()?;
        let bytes =
            if counter == NVML_PCIE_UTIL_TX_BYTES { traffic.sent } else { traffic.received };
        Ok((bytes.0 >> 10).try_into().unwrap_or(c_uint::MAX))
    })
}
