//! What NVIDIA's files are called on this system, and so ours and ZLUDA's.

/// The library, by the name that programs load.
pub const NVML: &str = "libnvidia-ml.so.1";
/// All its names: [`NVML`], then the one that linkers look for.
pub const NVML_NAMES: &[&str] = &[NVML, "libnvidia-ml.so"];
pub const SMI: &str = "nvidia-smi";
/// The CUDA driver library, by the name that programs load.
pub const CUDA: &str = "libcuda.so.1";
/// All its names: [`CUDA`], the linker's and ZLUDA's own.
pub const CUDA_NAMES: &[&str] = &[CUDA, "libcuda.so", "libnvcuda.so"];
/// Where programs may reach it by their own run paths, which the search path overrides: NixOS's folder.
pub const CUDA_RUN_PATHS: &[&str] = &["/run/opengl-driver/lib"];
/// What every release of ZLUDA calls its own NVML.
pub const ZLUDA_NVML: &str = "libnvml.so";
/// Where the library is in an installed tree.
pub const LIBRARY_FOLDER: &str = "lib";
/// Where the query-only CUDA library is within [`LIBRARY_FOLDER`], if this system has one. It
/// is empty on processors that CUDA does not run on.
pub const QUERY_CUDA_FOLDER: Option<&str> =
    if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
        Some("cuda-query")
    } else {
        None
    };
pub const PYTHON: &str = "python3";
