//! The crate's source as text, for the tests that hold its shape.

use std::{fs, path::Path};

/// Each Rust file's path from `src`, and its code without comments and unit tests.
pub fn files() -> Vec<(String, String)> {
    let mut files = Vec::new();
    add(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut files);
    files
}

fn add(folder: &Path, prefix: &str, files: &mut Vec<(String, String)>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = format!("{prefix}{}", path.file_name().unwrap().to_string_lossy());
        if path.is_dir() {
            add(&path, &format!("{name}/"), files);
        } else if name.ends_with(".rs") && !name.ends_with("/tests.rs") {
            let text = fs::read_to_string(path).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests").next().unwrap().lines();
            let code: Vec<&str> = lines.filter(|line| !line.trim().starts_with("//")).collect();
            files.push((name, code.join("\n")));
        }
    }
}
