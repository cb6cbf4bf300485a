//! The build script of both C libraries, whose packages have the names of the files that they stand
//! in for. It asks Cargo's variables and not `cfg`, since it may run on another system.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=../../src/os/link.rs");
    if !is("CARGO_CFG_TARGET_OS", "linux") {
        return;
    }
    println!("cargo::rustc-link-arg=-Wl,-soname,{}.so.1", env!("CARGO_PKG_NAME"));
    // Our calls to our own exports must not land in a library of that name that was loaded first.
    println!("cargo::rustc-link-arg=-Wl,-Bsymbolic");
    // Handles, static strings and our threads' code must outlive `dlclose`.
    println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
    if is("CARGO_CFG_TARGET_ENV", "gnu") {
        // A private unwinder, so that minimal containers need no libgcc_s.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}

fn is(variable: &str, value: &str) -> bool {
    env::var(variable).is_ok_and(|own| own == value)
}
