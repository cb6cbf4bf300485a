//! The real driver, NVIDIA's or ZLUDA's, that this library would otherwise hide. Builds save our
//! folder: XLA's `configure.py` writes `LD_LIBRARY_PATH` into a file, and others make run paths of it.

use std::{
    env,
    fs::File,
    iter,
    mem::ManuallyDrop,
    path::{Path, PathBuf},
};

use omnivml::internal::libcuda::{
    Library, is_driver, is_privileged, loader,
    names::{CUDA, CUDA_NAMES, CUDA_RUN_PATHS},
    search::{self, RunPaths},
};

/// It is never unloaded, since our exports lead into it.
pub struct Driver(ManuallyDrop<Library>);

impl Driver {
    /// Loads the one that the program would have got without us, or failing that any that it knows of.
    pub fn find() -> Option<Self> {
        let program = env::current_exe().map(|file| run_paths(&file)).unwrap_or_default();
        let by_program = CUDA_NAMES.iter().flat_map(|name| search::places(name, &program));
        let usual = CUDA_RUN_PATHS.iter().map(|folder| Path::new(folder).join(CUDA));
        // The loader does not tell which library asked for us.
        let libraries = iter::once_with(|| loader::all_loaded(&[""])).flatten();
        let by_libraries = libraries.flat_map(|file| run_paths(&file).places(CUDA));
        by_program.chain(usual).chain(by_libraries).find_map(Self::open)
    }

    fn open(path: PathBuf) -> Option<Self> {
        if !is_driver(&path) {
            return None;
        }
        // SAFETY: the file is one that the loader would have given the host, were we absent.
        let library = unsafe { Library::open(&path) }.ok()?;
        Some(Self(ManuallyDrop::new(library)))
    }

    /// A layer that is preloaded around CUDA has seen a call before it comes here.
    pub fn function(&self, name: &str) -> Option<usize> {
        self.0.own_address(name)
    }
}

fn run_paths(file: &Path) -> RunPaths {
    // The loader limits `$ORIGIN` in a setuid program, which anyone can link into a folder of theirs.
    if is_privileged() {
        return RunPaths::default();
    }
    let linked = File::open(file).ok().and_then(|open| search::linked_names(open, file.parent()?));
    linked.map(|(_, run_paths)| run_paths).unwrap_or_default()
}
