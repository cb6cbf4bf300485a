//! Tells a CUDA driver from the files that only carry its name, without running them.

use std::{
    fs::{self, OpenOptions},
    path::{Path, PathBuf},
};

use crate::os::{
    file,
    names::{CUDA, CUDA_NAMES, CUDA_RUN_PATHS},
    paths, search,
};

/// Whether a file is the library that `--build` offers, of any release.
pub fn is_query_only(library: &Path) -> bool {
    linked_names(library).iter().any(|name| name == "omnivml_query_only")
}

/// A library that can run CUDA code, NVIDIA's or ZLUDA's, if programs started here may find one.
pub fn find_driver() -> Option<PathBuf> {
    let mut files = Vec::from_iter(search::trace(CUDA).library);
    for folder in search::folders(CUDA).chain(CUDA_RUN_PATHS.iter().map(PathBuf::from)) {
        files.extend(CUDA_NAMES.iter().map(|name| folder.join(name)));
    }
    files.into_iter().find(|file| is_driver(file))
}

/// The library that serves a program which loads `library`. The query-only one gives way to a
/// driver, and serves nobody without one.
pub fn in_effect(library: PathBuf) -> Option<PathBuf> {
    if is_query_only(&library) { find_driver() } else { Some(library) }
}

/// Whether a file can run CUDA code. In doubt it can, so that it is not hidden.
pub fn is_driver(library: &Path) -> bool {
    // An image that was committed from a container with a GPU keeps empty files where the driver was.
    let has_content = fs::metadata(library).is_ok_and(|file| file.is_file() && file.len() > 0);
    has_content && !is_query_only(library) && !is_link_stub(library)
}

/// Dockerfiles link to the toolkit's stub, or copy it, so that their programs load during the build.
fn is_link_stub(library: &Path) -> bool {
    let Ok(library) = paths::canonical(library) else { return false };
    if library.parent().is_some_and(|folder| folder.ends_with("stubs")) {
        return true;
    }
    // It has CUDA's functions, and uses no library or function of anyone else's.
    let names = linked_names(&library);
    names.iter().any(|name| name == "cuLaunchKernel")
        && names.iter().all(|name| name.is_empty() || name.starts_with("cu") || name == CUDA)
}

fn linked_names(library: &Path) -> Vec<String> {
    let opened = file::open(library, OpenOptions::new().read(true)).ok();
    let linked = opened.and_then(|file| search::linked_names(file, library.parent()?));
    let (names, _) = linked.unwrap_or_default();
    names.split(|&byte| byte == 0).map(|name| String::from_utf8_lossy(name).into_owned()).collect()
}
