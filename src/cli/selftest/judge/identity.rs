//! Whether the GPU at one of NVML's indices is the runtime's device that clients take it for.

use super::{Check, Verdict};
use crate::{
    cli::{cuda::CudaDevice, selftest::client::Description},
    gpu::{PciAddress, Uuid},
};

/// What NVML's list leads a client to expect of the runtime.
pub struct Listing<'a> {
    /// The GPU's place among the runtime's devices, and how many those are.
    pub ordinal: usize,
    pub count: usize,
    /// The addresses of all the machine's GPUs.
    pub known: &'a [PciAddress],
}

/// The ordinal of the device to load, and the check. Clients go by the index, so we do too: to look
/// for the address would hide a list that is in the wrong order.
pub fn pair(
    listing: &Listing,
    ours: &Description,
    devices: &[CudaDevice],
) -> Option<(usize, Check)> {
    let Listing { ordinal, count, known } = *listing;
    let address: Option<PciAddress> = ours.bus_id.as_ref().and_then(|text| text.parse().ok());
    let uuid = |text: &Option<String>| text.as_ref()?.parse::<Uuid>().ok();
    let is_it = |device: &CudaDevice| match address {
        Some(address) if device.address().is_some() => device.is_at(address),
        // ZLUDA v4 and v5 tell no address.
        _ => uuid(&ours.uuid).is_some_and(|ours| uuid(&device.uuid) == Some(ours)),
    };
    let check = |verdict: Verdict, detail| verdict.of("identity", detail);

    if devices.get(ordinal).is_some_and(is_it) {
        if devices.len() > count {
            let detail = format!(
                "the runtime has {} GPUs, and NVML {count}; see `omnivml doctor --cuda`",
                devices.len()
            );
            return Some((ordinal, check(Verdict::Inconclusive, detail)));
        }
        return Some((
            ordinal,
            check(Verdict::Pass, format!("it is the runtime's device {ordinal}")),
        ));
    }
    let place = devices.iter().position(is_it);
    // The client has not loaded this runtime, so the library could not know which GPUs it turns down.
    if devices.len() < count {
        let detail = format!(
            "it is device {} of a runtime that has only {} of the {count} GPUs; see `omnivml doctor --cuda`",
            place?,
            devices.len()
        );
        return Some((place?, check(Verdict::Inconclusive, detail)));
    }
    let ours = address.map_or("no address".into(), |address| address.to_string());
    let (verdict, detail) = match (devices[ordinal].address(), place) {
        (Some(theirs), _) if known.contains(&theirs) => (
            Verdict::Fail,
            format!("the runtime's device {ordinal} is {theirs}, and NVML gives {ours}"),
        ),
        (_, Some(place)) => {
            (Verdict::Fail, format!("it is the runtime's device {place}, not {ordinal}"))
        }
        (Some(theirs), None) => (
            Verdict::Inconclusive,
            format!("the runtime's device {ordinal} is {theirs}, which is no GPU's address here"),
        ),
        (None, None) => {
            (Verdict::Skipped, "the runtime tells no address or UUID to compare".into())
        }
    };
    Some((ordinal, check(verdict, detail)))
}
