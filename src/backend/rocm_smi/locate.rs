//! Where ROCm SMI may be installed.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{machine::Dir, os::process};

/// The soname follows AMD's git tags and says nothing of the release: ROCm 7.0 and Debian 12's 5.2
/// both have 1.
const NAMES: [&str; 5] = [
    "librocm_smi64.so.1",
    "librocm_smi64.so.7",
    "librocm_smi64.so.6",
    "librocm_smi64.so.5",
    "librocm_smi64.so",
];

/// The files to try, in order. A bare name is for the loader to look up.
///
/// ROCm SMI reads the real machine whatever `root` is, so under another root it is used only where
/// `ROCM_PATH` asks for it. No code is ever loaded from that root.
pub fn candidates(root: &Dir) -> Vec<PathBuf> {
    let chosen =
        env::var_os("ROCM_PATH").filter(|path| !path.is_empty() && !process::is_privileged());
    let mut files: Vec<_> = chosen.iter().flat_map(|path| installed(&Dir::new(path))).collect();
    if root.path() == Path::new("/") {
        files.extend(NAMES.map(PathBuf::from));
        let opt = root.join("opt");
        let releases = newest_first(opt.names().unwrap_or_default());
        files.extend(releases.iter().flat_map(|release| installed(&opt.join(release))));
    }
    files
}

fn installed(prefix: &Dir) -> Vec<PathBuf> {
    let in_folder = |folder| NAMES.map(|name| format!("{folder}/{name}"));
    let files = ["lib", "lib64"].into_iter().flat_map(in_folder).filter(|file| prefix.has(file));
    files.map(|file| prefix.path().join(file)).collect()
}

/// `rocm`, which links to the release that the administrator chose, then each `rocm-<version>`.
fn newest_first(mut names: Vec<String>) -> Vec<String> {
    let version = |name: &str| -> Option<Vec<u32>> {
        match name.strip_prefix("rocm")? {
            "" => Some(vec![u32::MAX]),
            rest => rest.strip_prefix('-')?.split('.').map(|part| part.parse().ok()).collect(),
        }
    };
    names.retain(|name| version(name).is_some());
    names.sort_by_key(|name| std::cmp::Reverse(version(name)));
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_ordered_by_number() {
        let names = ["rocm-6.4.1", "conda", "rocm-10.2", "rocm", "rocm-old", "rocm-7.0.2"];
        assert_eq!(
            newest_first(names.map(String::from).into()),
            ["rocm", "rocm-10.2", "rocm-7.0.2", "rocm-6.4.1"]
        );
    }
}
