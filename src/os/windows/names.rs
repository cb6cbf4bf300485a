//! What NVIDIA's files are called on this system, and so ours and ZLUDA's.

pub const NVML: &str = "nvml.dll";
pub const NVML_NAMES: &[&str] = &[NVML];
pub const SMI: &str = "nvidia-smi.exe";
pub const CUDA: &str = "nvcuda.dll";
pub const CUDA_NAMES: &[&str] = &[CUDA];
pub const CUDA_RUN_PATHS: &[&str] = &[];
pub const ZLUDA_NVML: &str = "nvml.dll";
/// A DLL lies beside the programs.
pub const LIBRARY_FOLDER: &str = "bin";
pub const QUERY_CUDA_FOLDER: Option<&str> = None;
/// `python3` is often only a link to Microsoft's store.
pub const PYTHON: &str = "python";
