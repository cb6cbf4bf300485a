//! GPUs that are not there, described by `OMNIVML_GPUS` so that a CUDA build finds its target.
//! They have an identity, nothing in use and no sensors.

mod catalogue;
mod list;

pub use catalogue::Model;
pub use catalogue::catalogue;
pub use list::parse;

use super::{Found, Request};
use crate::{
    gpu::{
        Cost, DriverModel, Engine, EngineTimes, Gpu, Identity, Memory, PciAddress, PciInfo,
        Percent, Process, Reading, Result, Runtime,
    },
    machine::Machine,
    os::drivers,
};

const NVIDIA: u16 = 0x10de;
const CLASS_3D_CONTROLLER: u32 = 0x03_02_00;
const BUSES_PER_DOMAIN: u32 = 128;

struct Declared {
    identity: Identity,
    model: Model,
}

pub fn discover(_: &Machine, request: &Request) -> Result<Found> {
    let declare = |(index, model): (u32, &Model)| -> Box<dyn Gpu> {
        // UUIDs are derived from these placeholders, so they must never change.
        let address = PciAddress {
            domain: index / BUSES_PER_DOMAIN,
            bus: (index % BUSES_PER_DOMAIN + 1) as u8,
            ..PciAddress::default()
        };
        let identity = Identity {
            pci: PciInfo {
                address,
                vendor_id: NVIDIA,
                device_id: model.device_id,
                class: CLASS_3D_CONTROLLER,
                ..PciInfo::default()
            },
            runtime: Runtime::Cuda,
            minor: if drivers::HAS_MODELS { None } else { Some(index) },
            driver_model: if drivers::HAS_MODELS { Some(DriverModel::Wddm) } else { None },
            capability: Some(model.capability),
            brand: model.brand,
            is_declared: true,
            ..Identity::default()
        };
        Box::new(Declared { identity, model: model.clone() })
    };
    Ok((0..).zip(request.declared).map(declare).collect())
}

impl Gpu for Declared {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        self.model.name.clone()
    }

    fn cost(&self, _: Reading) -> Cost {
        // There is no hardware to wake.
        Cost::Free
    }

    fn memory(&self) -> Result<Memory> {
        Ok(Memory::new(self.model.memory.0, 0))
    }

    fn fan_count(&self) -> Result<u32> {
        Ok(0)
    }

    fn display_attached(&self) -> Result<bool> {
        Ok(false)
    }

    fn display_active(&self) -> Result<bool> {
        Ok(false)
    }

    fn processes(&self) -> Result<Vec<Process>> {
        Ok(Vec::new())
    }

    fn engine_times(&self) -> Result<Vec<EngineTimes>> {
        Ok(Vec::new())
    }

    fn utilization(&self, _: Engine) -> Result<Percent> {
        Ok(Percent::ZERO)
    }
}
