//! The modules from which `make header` writes `include/nvml.h`. Given the whole crate, cbindgen
//! would also write out every other public constant.

#[path = "../src/abi/mod.rs"]
mod abi;
#[path = "../src/nvml/mod.rs"]
mod nvml;
