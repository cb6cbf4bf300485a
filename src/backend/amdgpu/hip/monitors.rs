//! How AMD's own programs are asked for a GPU's readings. Their indices are not HIP's, so the GPU is
//! found by its address.

use crate::backend::support::Monitor;

const IN_ROCM: &str = "/opt/rocm/bin";

pub const AMD_SMI: Monitor = Monitor {
    name: "amd-smi",
    folder: IN_ROCM,
    arguments: &["metric", "--gpu", "{}", "--usage", "--power", "--clock", "--mem-usage", "--json"],
    address_key: None,
    keys: [&["gfx_activity"], &["gfx_0/clk"], &["socket_power"], &["used_vram"]],
    // It calls that MB.
    memory_unit: 1 << 20,
};

pub const ROCM_SMI: Monitor = Monitor {
    name: "rocm-smi",
    folder: IN_ROCM,
    arguments: &[
        "--showbus",
        "--showuse",
        "--showpower",
        "--showclocks",
        "--showmeminfo",
        "vram",
        "--json",
    ],
    address_key: Some("PCI Bus"),
    keys: [
        &["GPU use (%)"],
        &["sclk clock speed:"],
        &["Average Graphics Package Power (W)", "Current Socket Graphics Package Power (W)"],
        &["VRAM Total Used Memory (B)"],
    ],
    memory_unit: 1,
};
