//! Only `src/os` may know which operating system this is.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

/// What only one system's code says. `use` can spell a path in many ways,
/// so each part of one is looked for.
const SIGNS: [&str; 22] = [
    "libc::",
    "libloading",
    "windows_sys",
    "std::os",
    "os::unix",
    "os::linux",
    "os::windows",
    "os::fd",
    "unix::",
    "fd::",
    "RawFd",
    "target_os",
    "target_env",
    "target_family",
    "target_vendor",
    "CARGO_CFG_",
    "consts::OS",
    "consts::FAMILY",
    "link_section",
    "raw_os_error",
    "-Wl,",
    "\"XDG_",
];

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        // Test rigs that are crates of their own, such as the models of Linux's drivers, do not count.
        if path.is_dir() && !path.join("Cargo.toml").exists() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            files.push(path);
        }
    }
    files
}

/// Whether `text` has `sign`, and not as the end of a longer name: `kfd::` is no `fd::`.
fn says(text: &str, sign: &str) -> bool {
    text.match_indices(sign).any(|(at, _)| {
        sign == "RawFd"
            || !text[..at].ends_with(|letter: char| letter.is_alphanumeric() || letter == '_')
    })
}

/// The signs of an operating system in a file's code.
fn signs_in(source: &str) -> Vec<&'static str> {
    let lines: Vec<_> =
        source.lines().map(str::trim).filter(|line| !line.starts_with("//")).collect();
    let code = lines.join(" ");
    let mut signs: Vec<_> = SIGNS.into_iter().filter(|sign| says(&code, sign)).collect();

    // A condition ends with its attribute or its statement.
    let conditions = code.split("cfg").skip(1).filter(|rest| rest.starts_with(['(', '!', '_']));
    for condition in conditions.filter_map(|rest| rest.split([']', ';', '{']).next()) {
        signs.extend(["unix", "windows"].into_iter().filter(|family| says(condition, family)));
    }
    // A block of imports calls the C library unseen. Our own exports are declared through a macro.
    for (at, line) in lines.iter().enumerate() {
        let is_block =
            line.starts_with("unsafe extern \"") && !line.contains(" fn") && line.contains('{');
        if is_block && !lines[..at].last().is_some_and(|before| before.starts_with("#[apply(")) {
            signs.push("an extern block");
        }
    }
    signs
}

#[test]
fn no_code_outside_src_os_is_bound_to_a_system() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = [rust_files(&root.join("src")), rust_files(&root.join("tests"))].concat();
    // The query-only CUDA library is a crate of its own, for Linux alone.
    let excepted = ["src/os", "src/libcuda", file!()].map(|path| root.join(path));
    files.retain(|path| !excepted.iter().any(|excepted| path.starts_with(excepted)));
    assert!(files.len() > 100);

    let mut found = Vec::new();
    for path in files {
        let signs = signs_in(&fs::read_to_string(&path).unwrap());
        if !signs.is_empty() {
            found.push(format!(
                "{}: {}",
                path.strip_prefix(root).unwrap().display(),
                signs.join(", ")
            ));
        }
    }
    assert!(found.is_empty(), "move this behind src/os:\n{}", found.join("\n"));
}

#[test]
fn each_way_to_reach_the_system_is_seen() {
    for source in [
        "let pid = unsafe { libc::getpid() };",
        "use std::{\n    fs,\n    os::{\n        unix::fs::symlink,\n    },\n};",
        "use std::{io, os::fd::AsRawFd};",
        "#[cfg(not(any(\n    test,\n    unix\n)))]\nmod other;",
        "if cfg!(windows) {}",
        "#[cfg_attr(target_env = \"gnu\", path = \"gnu.rs\")]",
        "unsafe extern \"C\" {\n    fn getpid() -> i32;\n}",
        "error.raw_os_error() == Some(2)",
    ] {
        assert!(!signs_in(source).is_empty(), "{source}");
    }
    for source in [
        "// libc::getpid",
        "use crate::{kfd::Node, os::file};",
        "#[cfg(test)]\nfn pairs() { bytes.windows(2) }",
        "#[apply(not_supported)]\nunsafe extern \"C\" {\n}",
    ] {
        assert_eq!(signs_in(source), [""; 0], "{source}");
    }
}

#[test]
fn each_system_has_the_same_modules() {
    let modules = |system: &str| -> BTreeSet<String> {
        let list = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/os").join(system).join("mod.rs");
        let list = fs::read_to_string(list).unwrap();
        list.lines().filter(|line| line.starts_with("pub mod ")).map(str::to_owned).collect()
    };
    assert!(modules("linux").contains("pub mod library;"));
    assert_eq!(modules("linux"), modules("windows"));
}
