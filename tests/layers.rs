//! Each layer uses only those below it, and no back end uses another.

mod source;

/// From the bottom. The modules of one layer do not use each other.
const LAYERS: [&[&str]; 8] = [
    &["os", "nvml"],
    &["gpu"],
    &["util"],
    &["machine"],
    &["backend"],
    &["system"],
    &["smi", "cli", "simulation"],
    &["properties"],
];

/// These are crates of their own, which the compiler keeps above the library, or its root.
const ABOVE_ALL: [&str; 4] = ["abi", "libcuda", "bin", "lib"];

fn height(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// Every path in a file that starts with `crate` or `super`, from the crate's root.
fn paths(file: &str, code: &str) -> Vec<Vec<String>> {
    let own: Vec<String> = file
        .trim_end_matches(".rs")
        .trim_end_matches("/mod")
        .split('/')
        .map(String::from)
        .collect();
    let mut found = Vec::new();
    for start in ["crate::", "super::"] {
        for (at, _) in code.match_indices(start) {
            if !code[..at].ends_with(['$', ':']) {
                expand(&code[at..], own.clone(), &mut found);
            }
        }
    }
    found
}

/// Adds the paths of the `use` tree that `code` starts with, and gives the code after it.
fn expand<'a>(mut code: &'a str, mut path: Vec<String>, found: &mut Vec<Vec<String>>) -> &'a str {
    loop {
        if code.starts_with('{') {
            while !code.starts_with('}') {
                code = expand(code[1..].trim_start(), path.clone(), found);
                code = &code[code.find([',', '}']).unwrap()..];
            }
            return &code[1..];
        }
        let end = code.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let (name, rest) = code.split_at(end.unwrap_or(code.len()));
        match name {
            "" => return code,
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            _ => path.push(name.into()),
        }
        let Some(rest) = rest.strip_prefix("::") else {
            found.push(path);
            return rest;
        };
        code = rest;
    }
}

/// The modules that a file uses and must not.
fn wrong_uses(file: &str, code: &str, backends: &[String]) -> Vec<String> {
    let mut parts = file.trim_end_matches(".rs").split('/');
    let (module, submodule) = (parts.next().unwrap(), parts.next().unwrap_or_default());
    if ABOVE_ALL.contains(&module) {
        return Vec::new();
    }
    let own_height = height(module).unwrap_or_else(|| panic!("{module} is in no layer"));
    let mut wrong = Vec::new();
    for path in paths(file, code) {
        let [used, rest @ ..] = &path[..] else { continue };
        let used = match used.as_str() {
            name if height(name).is_some() => name,
            // The rest are what the crate's root exports.
            "Error" | "Result" => "gpu",
            "log" => "util",
            _ => "system",
        };
        if used != module && height(used) >= Some(own_height) {
            wrong.push(used.to_owned());
        }
        if let ("backend", "backend", Some(other)) = (module, used, rest.first())
            && submodule != "mod"
            && other != submodule
            && backends.contains(other)
        {
            wrong.push(other.clone());
        }
    }
    wrong
}

#[test]
fn every_use_points_down() {
    let files = source::files();
    let implements_gpu = files.iter().filter(|(_, code)| code.contains("impl Gpu for"));
    let folders =
        implements_gpu.filter_map(|(file, _)| file.strip_prefix("backend/")?.split_once('/'));
    let backends: Vec<String> = folders.map(|(folder, _)| folder.into()).collect();
    assert!(backends.iter().any(|name| name == "amdgpu"));

    let mut faults = Vec::new();
    for (file, code) in &files {
        let wrong = wrong_uses(file, code, &backends);
        faults.extend(wrong.iter().map(|used| format!("src/{file} uses {used}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_way_of_pointing_up_or_across_is_noticed() {
    let backends = ["amdgpu", "radeon"].map(String::from);
    for (file, code, used) in [
        ("os/linux/file.rs", "use crate::{os::process, util::{a, b::c}};", &["util"; 2][..]),
        ("util/time.rs", "let now = crate::simulation::now();", &["simulation"]),
        ("util/mod.rs", "use super::machine::Dir;", &["machine"]),
        ("machine/dir.rs", "use crate::{Result, Settings};", &["system"]),
        ("smi/mod.rs", "use crate::cli::main;", &["cli"]),
        ("backend/radeon/mod.rs", "use super::{Found, amdgpu::{self as it,},};", &["amdgpu"]),
        ("backend/amd/names.rs", "use super::super::radeon::Radeon;", &["radeon"]),
        ("backend/mod.rs", "use crate::backend::radeon;", &[]),
    ] {
        assert_eq!(wrong_uses(file, code, &backends), used, "{code}");
    }
}
