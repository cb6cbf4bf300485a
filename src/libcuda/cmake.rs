//! CMake's list of native architectures, from which projects such as ggml choose their targets.
//!
//! CMake builds and runs a small program that prints the list. That program holds a static copy of
//! the CUDA runtime, which starts only on NVIDIA's private tables, and no variable can take its
//! place. So it is known by its name, and the list is printed for it.

use std::{
    env,
    io::{self, Write},
};

use crate::nvml;

/// It is the same program for HIP on NVIDIA's GPUs.
const PROBES: [&str; 2] =
    ["CMakeDetermineCompilerABI_CUDA.bin", "CMakeDetermineCompilerABI_HIP.bin"];

/// If this process is that program, prints such a list as `89;120` and ends it.
pub fn answer_probe() {
    let Ok(program) = env::current_exe() else { return };
    if !PROBES.iter().any(|name| program.ends_with(name)) {
        return;
    }
    let Ok(gpus) = nvml::visible_gpus() else { return };
    let numbers: Vec<_> = gpus.iter().map(|gpu| format!("{}{}", gpu.major, gpu.minor)).collect();
    if writeln!(io::stdout(), "{}", numbers.join(";")).is_ok() {
        // SAFETY: it takes no pointer. `exit` would run the handlers of a runtime that is half started.
        unsafe { libc::_exit(0) };
    }
}
