//! A vendor's knowledge lives in `src/backend`. The layers around it name no back end and no
//! driver's file.

use std::{
    fs,
    path::{Path, PathBuf},
};

const LAYERS: [&str; 5] = ["system", "abi", "smi", "cli", "os"];

/// The pass-through and ZLUDA modules, by how their paths in `src` start.
const EXCEPTED: [&str; 6] = [
    "abi/passthrough/",
    "cli/doctor/nvidia.rs",
    "cli/zluda_folder/",
    "smi/handover.rs",
    "system/nvidia.rs",
    "system/zluda.rs",
];

/// Parts of the names of drivers, of their files and of their runtimes' variables, in lower case.
const DRIVER_WORDS: [&str; 22] = [
    "kfd",
    "dev/dri",
    "renderd",
    "sys/class",
    "sys/module",
    "kernel/debug",
    "hwmon",
    "devfreq",
    "gpu_metrics",
    "mem_info_",
    "pp_dpm",
    "unique_id",
    "hive_id",
    "nvidiactl",
    "nvgpu",
    "nvmap",
    "i915",
    "cambricon",
    "libamdhip",
    "rocr_",
    "hip_visible",
    "hsa_",
];

/// Back ends whose names are everyday words here, and count only as a module or a whole string.
const COMMON_NAMES: [&str; 3] = ["nvidia", "declared", "wddm"];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let expand = |path: PathBuf| if path.is_dir() { rust_files(&path) } else { vec![path] };
    entries(folder)
        .flat_map(expand)
        .filter(|path| path.extension() == Some("rs".as_ref()))
        .collect()
}

/// The folders of `src/backend`, so that a new vendor is covered unasked.
fn backends() -> Vec<String> {
    let folders = entries(&source_folder().join("backend")).filter(|path| path.is_dir());
    let folders = folders.filter(|path| !path.ends_with("amd"));
    folders.map(|path| path.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
}

/// The back ends and drivers' files that a file's code names. Comments and unit tests may.
fn names_in(source: &str) -> Vec<String> {
    let source = source.split("#[cfg(test)]\nmod tests").next().unwrap();
    let lines: Vec<_> = source.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let code = lines.join("\n");
    let lower = code.to_lowercase().replace('-', "_");
    let mut found: Vec<String> = Vec::new();
    found.extend(DRIVER_WORDS.into_iter().filter(|word| lower.contains(word)).map(String::from));

    for backend in backends() {
        let is_named = if COMMON_NAMES.contains(&&*backend) {
            let mut paths = lower.split("backend::").skip(1).map(path_at_start);
            code.contains(&format!("\"{backend}\""))
                || paths.any(|path| words(path).any(|word| word == backend))
        } else {
            let is_edge = |letter: Option<char>| !letter.is_some_and(char::is_alphabetic);
            lower.match_indices(&backend).any(|(at, _)| {
                is_edge(lower[..at].chars().next_back())
                    && is_edge(lower[at + backend.len()..].chars().next())
            })
        };
        if is_named {
            found.push(backend);
        }
    }
    found
}

/// The path, or the braces of a `use`, that `code` starts with.
fn path_at_start(code: &str) -> &str {
    let mut depth = 0;
    for (at, letter) in code.char_indices() {
        match letter {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            _ if depth > 0 || letter.is_alphanumeric() || "_:".contains(letter) => {}
            _ => return &code[..at],
        }
    }
    code
}

#[test]
fn the_layers_name_no_back_end_and_no_drivers_file() {
    let mut leaks = Vec::new();
    for file in LAYERS.iter().flat_map(|layer| rust_files(&source_folder().join(layer))) {
        let name = file.strip_prefix(source_folder()).unwrap().to_string_lossy().replace('\\', "/");
        let names = names_in(&fs::read_to_string(&file).unwrap());
        if !names.is_empty() && !EXCEPTED.iter().any(|start| name.starts_with(start)) {
            leaks.push(format!("src/{name} names {}", names.join(", ")));
        }
    }
    assert!(leaks.is_empty(), "put these behind Backend, Gpu or Identity:\n{}", leaks.join("\n"));
}

#[test]
fn every_exception_exists() {
    for start in EXCEPTED {
        assert!(source_folder().join(start).exists(), "{start}");
    }
}

#[test]
fn each_way_of_naming_one_is_noticed() {
    for (code, name) in [
        ("use crate::backend::rocm_smi::events;", "rocm_smi"),
        ("settings.backends = vec![\"rocm-smi\"];", "rocm_smi"),
        ("use crate::{backend::{self, nvidia::Library}, gpu};", "nvidia"),
        ("gpu.backend() == backend::NVIDIA", "nvidia"),
        ("gpu.backend() == \"declared\"", "declared"),
        ("*name == TEGRA", "tegra"),
        ("root.has(\"dev/kfd\")", "kfd"),
    ] {
        assert_eq!(names_in(code), [name], "{code}");
    }
    assert!(names_in("use crate::{backend::Request, system::nvidia::Nvidia};").is_empty());
}
