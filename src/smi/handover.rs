//! Where NVIDIA's own `nvidia-smi` is the right one, we become it: it knows more of its GPUs.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    Settings, System,
    backend::{
        NVIDIA,
        nvidia::{driver::Driver, locate},
    },
    machine::Dir,
    os::{file, loader, names, paths, program},
    system::{nvidia::has_integrated_gpu, zluda::Zluda},
    util::{log::log, own_files},
};

/// Where NVIDIA's packages and WSL put it, for a PATH that has neither.
const USUAL_FOLDERS: [&str; 2] = ["/usr/bin", "/usr/lib/wsl/lib"];
/// The programs that were handed this command line. If one leads back to us, it is not tried again.
const TRIED: &str = "_OMNIVML_SMI_TRIED";

/// Returns only if the command line is ours to answer.
pub fn attempt(settings: &Settings, arguments: &[OsString]) {
    if settings.change_gpus_of(NVIDIA) {
        return;
    }
    let tried = env::var(TRIED).unwrap_or_default();
    let Some((theirs, id)) = find_theirs(&tried) else { return };
    let root = Dir::new(paths::kernel_files(Path::new("/")));
    // NVIDIA's program is often left over on a machine whose GPU is another vendor's.
    let is_left_over = || Driver::on(&root) != Driver::Loaded && System::discover(settings).is_ok();
    if Zluda::find().is_some() || has_integrated_gpu(&root) || is_left_over() {
        return;
    }
    log!(Debug, "handing over to {}", theirs.display());
    let mut command = Command::new(&theirs);
    command.args(arguments).env(TRIED, format!("{tried} {id}"));
    // It uses private functions of NVIDIA's library, and may use some that are newer than we are.
    let library = locate::candidates(&root).next();
    loader::steer(&mut command, names::NVML, own_files::is_own, library.as_deref());
    let error = program::exec(&mut command);
    log!(Warn, "cannot run {}: {error}", theirs.display());
}

/// The first `nvidia-smi` that is not ours, and the id that its file has in [`TRIED`].
fn find_theirs(tried: &str) -> Option<(PathBuf, String)> {
    let id_of =
        |path: &Path| file::id(path).ok().map(|(device, inode)| format!("{device}:{inode}"));
    let own = env::current_exe().ok().and_then(|own| id_of(&own));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(USUAL_FOLDERS.map(PathBuf::from));
    for folder in folders.filter(|folder| folder.is_absolute()) {
        let program = folder.join(names::SMI);
        let Some(id) = id_of(&program) else { continue };
        let is_new = own.as_ref() != Some(&id) && !tried.split(' ').any(|other| other == id);
        if is_new && file::is_executable(&program) && !own_files::is_own(&program) {
            return Some((program, id));
        }
    }
    None
}
