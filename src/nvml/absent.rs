//! What NVML says of features that a GPU lacks. These are a GeForce's answers, which both the C
//! interface and `nvidia-smi` give for other vendors' GPUs.

use super::*;

pub const PERSISTENCE_MODE: nvmlEnableState_t = NVML_FEATURE_DISABLED;
pub const ACCOUNTING_MODE: nvmlEnableState_t = NVML_FEATURE_DISABLED;
pub const ACCOUNTING_BUFFER_SIZE: c_uint = 4000;
pub const COMPUTE_MODE: nvmlComputeMode_t = NVML_COMPUTEMODE_DEFAULT;
pub const VIRTUALIZATION_MODE: nvmlGpuVirtualizationMode_t = NVML_GPU_VIRTUALIZATION_MODE_NONE;
pub const ADDRESSING_MODE: nvmlDeviceAddressingModeType_t = NVML_DEVICE_ADDRESSING_MODE_NONE;
/// Frame buffer capture is a library of NVIDIA's, so no other GPU has a session of it.
pub const CAPTURE_STATS: nvmlFBCStats_t =
    nvmlFBCStats_t { sessionsCount: 0, averageFPS: 0, averageLatency: 0 };
/// A mask of `NVML_DEV_CAP_` bits.
pub const CAPABILITIES: c_uint = 0;
pub const PROTECTED_MEMORY: nvmlMemory_t = nvmlMemory_t { total: 0, free: 0, used: 0 };
