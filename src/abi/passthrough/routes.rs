//! The table of the calls that are not simply passed on to NVIDIA's library.
//!
//! An entry point looks its route up while it is compiled. `python_tests/nvidia/test_routes.py`
//! holds every name here to the library's exports.

use Rule::*;

/// Who answers a call while NVIDIA's library is in use. A handle of ours always makes it ours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// NVIDIA's library. We have no answer for its GPUs.
    Unanswered,
    /// NVIDIA's library; on a Thor, then ours; on older Jetsons, ours alone.
    Usual,
    /// NVIDIA's library; on any Jetson, then ours.
    Identity,
    /// As `Usual`, but ours on a DGX Spark, whose memory is the system's.
    Memory,
    /// Ours, which keeps the two init counts in step.
    LifeCycle,
    /// Ours if the list is not the library's own.
    List,
    /// As `List`, except for a MIG device, which is not listed.
    PlaceInList,
    /// The library, which also knows MIG devices; then ours.
    LookUp,
    /// Ours if a setting, or ZLUDA, overrides the library's.
    Name,
    Capability,
    CudaVersion,
    DriverVersion,
    /// As `Usual`, for each entry by itself.
    Fields,
    /// See `event_sets`.
    CreateSet,
    Register,
}

#[derive(Clone, Copy)]
pub struct Route {
    pub rule: Rule,
    /// What older drivers call the function. It takes the same arguments.
    pub older_name: Option<&'static str>,
    /// Our body reads all of its answer through older calls, so it can stand in where the driver
    /// lacks this one. Other bodies cannot: their fixed answers are not true of NVIDIA's GPUs.
    pub is_composed: bool,
    /// The library answers it without an init, as NVIDIA's `nvidia-smi` needs.
    pub needs_no_init: bool,
}

#[rustfmt::skip]
const ROUTES: &[(&str, Route)] = &[
    ("nvmlInit", by(LifeCycle)),
    ("nvmlInit_v2", by(LifeCycle)),
    ("nvmlInitWithFlags", by(LifeCycle)),
    ("nvmlShutdown", by(LifeCycle)),
    ("nvmlInternalGetExportTable", by(Unanswered).without_init()),

    ("nvmlDeviceGetCount", by(List)),
    ("nvmlDeviceGetCount_v2", by(List)),
    ("nvmlDeviceGetHandleByIndex", by(List)),
    ("nvmlDeviceGetHandleByIndex_v2", by(List)),
    ("nvmlSystemGetTopologyGpuSet", by(List)),
    ("nvmlDeviceGetIndex", by(PlaceInList)),
    ("nvmlDeviceGetTopologyNearestGpus", by(PlaceInList)),
    ("nvmlDeviceGetHandleByPciBusId", by(LookUp)),
    ("nvmlDeviceGetHandleByPciBusId_v2", by(LookUp)),
    ("nvmlDeviceGetHandleBySerial", by(LookUp)),
    ("nvmlDeviceGetHandleByUUID", by(LookUp)),
    ("nvmlDeviceGetHandleByUUIDV", by(LookUp).composed()),

    ("nvmlDeviceGetUUID", by(Identity)),
    ("nvmlDeviceGetBrand", by(Identity)),
    ("nvmlDeviceGetName", by(Name)),
    ("nvmlDeviceGetArchitecture", by(Capability)),
    ("nvmlDeviceGetCudaComputeCapability", by(Capability)),
    ("nvmlSystemGetCudaDriverVersion", by(CudaVersion)),
    ("nvmlSystemGetCudaDriverVersion_v2", by(CudaVersion).composed()),
    ("nvmlSystemGetDriverBranch", by(DriverVersion)),
    ("nvmlSystemGetDriverVersion", by(DriverVersion)),
    ("nvmlSystemGetNVMLVersion", by(DriverVersion).without_init()),

    ("nvmlDeviceGetMemoryInfo", by(Memory)),
    ("nvmlDeviceGetConfComputeMemSizeInfo", by(Memory)),
    ("nvmlDeviceGetMemoryInfo_v2", by(Memory).composed()),
    ("nvmlDeviceGetFieldValues", by(Fields)),
    ("nvmlDeviceGetPciInfoExt", by(Usual).composed()),
    ("nvmlDeviceGetTemperatureV", by(Usual).composed()),
    ("nvmlDeviceSetPowerManagementLimit_v2", by(Usual).composed()),
    ("nvmlDeviceGetComputeRunningProcesses_v2", by(Usual).composed()),
    ("nvmlDeviceGetGraphicsRunningProcesses_v2", by(Usual).composed()),
    ("nvmlDeviceGetComputeRunningProcesses_v3",
        by(Usual).formerly("nvmlDeviceGetComputeRunningProcesses_v2").composed()),
    ("nvmlDeviceGetGraphicsRunningProcesses_v3",
        by(Usual).formerly("nvmlDeviceGetGraphicsRunningProcesses_v2").composed()),
    ("nvmlDeviceGetMPSComputeRunningProcesses_v3",
        by(Usual).formerly("nvmlDeviceGetMPSComputeRunningProcesses_v2")),
    ("nvmlDeviceGetCurrentClocksEventReasons",
        by(Usual).formerly("nvmlDeviceGetCurrentClocksThrottleReasons")),
    ("nvmlDeviceGetSupportedClocksEventReasons",
        by(Usual).formerly("nvmlDeviceGetSupportedClocksThrottleReasons")),

    ("nvmlDeviceClearAccountingPids", by(Unanswered)),
    ("nvmlDeviceSetAccountingMode", by(Unanswered)),
    ("nvmlDeviceSetComputeMode", by(Unanswered)),
    ("nvmlDeviceSetDriverModel", by(Unanswered)),
    ("nvmlDeviceSetEccMode", by(Unanswered)),
    ("nvmlDeviceSetPersistenceMode", by(Unanswered)),
    ("nvmlDeviceSetVirtualizationMode", by(Unanswered)),
    ("nvmlDeviceModifyDrainState", by(LookUp)),
    ("nvmlDeviceQueryDrainState", by(LookUp)),

    ("nvmlEventSetCreate", by(CreateSet)),
    ("nvmlDeviceRegisterEvents", by(Register)),
];

const fn by(rule: Rule) -> Route {
    Route { rule, older_name: None, is_composed: false, needs_no_init: false }
}

impl Route {
    /// A function's row, or a plain route by the rule `otherwise`.
    pub const fn of(name: &str, otherwise: Rule) -> Self {
        let mut rows = ROUTES;
        while let [(listed, route), rest @ ..] = rows {
            // `==` on strings is not `const`.
            if listed.eq_ignore_ascii_case(name) {
                return *route;
            }
            rows = rest;
        }
        by(otherwise)
    }

    const fn formerly(self, name: &'static str) -> Self {
        Self { older_name: Some(name), ..self }
    }

    const fn composed(self) -> Self {
        Self { is_composed: true, ..self }
    }

    const fn without_init(self) -> Self {
        Self { needs_no_init: true, ..self }
    }
}
