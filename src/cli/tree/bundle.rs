//! The files that `build.rs` packs into an `omnivml` made by `cargo install`.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{HOOK_FOLDER, HOOK_PACKAGE, Tree, private};
use crate::{
    cli::{
        files::{self, Draft, Mode},
        output::remark,
    },
    os::{
        folder::Folder,
        names::{CUDA, LIBRARY_FOLDER, NVML, NVML_NAMES, QUERY_CUDA_FOLDER, SMI},
        user::DATA_VARIABLE,
    },
};

pub struct Bundle {
    /// Differs between builds, so that an upgrade leaves the files of running programs alone.
    name: &'static str,
    library: &'static [u8],
    smi: &'static [u8],
    query_cuda: &'static [u8],
    sitecustomize: &'static [u8],
    /// The name and contents of each file of the hook's package.
    hook: &'static [(&'static str, &'static [u8])],
}

#[cfg(bundled)]
pub const EMBEDDED: Option<Bundle> = Some(Bundle {
    name: concat!(env!("CARGO_PKG_VERSION"), "-", env!("BUNDLED_HASH")),
    library: include_bytes!(env!("BUNDLED_LIBRARY")),
    smi: include_bytes!(env!("BUNDLED_SMI")),
    query_cuda: include_bytes!(env!("BUNDLED_QUERY_CUDA")),
    sitecustomize: include_bytes!(env!("BUNDLED_SITECUSTOMIZE")),
    hook: include!(env!("BUNDLED_HOOK")),
});
#[cfg(not(bundled))]
pub const EMBEDDED: Option<Bundle> = None;

impl Bundle {
    /// Unpacks under the first of `data_folders` that no other user controls.
    pub fn unpack(&self, data_folders: impl IntoIterator<Item = PathBuf>) -> io::Result<Tree> {
        let mut problems = Vec::new();
        for data in data_folders {
            match self.unpack_in(&data) {
                Ok(tree) => {
                    if let Some(why) = problems.first() {
                        remark(format_args!("{why}, so the library is in {}", tree.lib.display()));
                    }
                    return Ok(tree);
                }
                Err(private::Error::Untrusted(why)) => problems.push(why),
                Err(private::Error::Io(error)) => {
                    problems.push(format!("{}: {error}", data.display()));
                    break;
                }
            }
        }
        problems.dedup();
        if problems.is_empty() {
            problems.push("there is no home folder".into());
        }
        Err(io::Error::other(format!(
            "cannot unpack the library: {}; {DATA_VARIABLE} chooses another place",
            problems.join("; ")
        )))
    }

    /// Writes only what is missing or damaged, so a folder that is whole may be read-only.
    fn unpack_in(&self, data: &Path) -> Result<Tree, private::Error> {
        let builds = private::subfolder(&private::open_parent(data)?, "omnivml")?;
        let root = private::subfolder(&builds, self.name)?;
        let (lib, bin) =
            (private::subfolder(&root, LIBRARY_FOLDER)?, private::subfolder(&root, "bin")?);
        put_file(&root, &lib, NVML, self.library)?;
        put_file(&root, &bin, SMI, self.smi)?;
        if let Some(name) = QUERY_CUDA_FOLDER {
            put_file(&root, &private::subfolder(&lib, name)?, CUDA, self.query_cuda)?;
        }
        for name in NVML_NAMES.iter().filter(|name| **name != NVML) {
            let is_whole = || lib.read_link(name).is_ok_and(|target| target == Path::new(NVML));
            mend(&root, is_whole, |draft| draft.link(&lib, name, Path::new(NVML)))?;
        }
        let python = private::subfolder(&root, HOOK_FOLDER)?;
        let package = private::subfolder(&python, HOOK_PACKAGE)?;
        for (name, bytes) in self.hook {
            put_file(&root, &package, name, bytes)?;
        }
        put_file(&root, &python, "sitecustomize.py", self.sitecustomize)?;
        Ok(Tree::at(root.path()))
    }
}

fn put_file(root: &Folder, folder: &Folder, name: &str, bytes: &[u8]) -> io::Result<()> {
    let is_whole = || match files::read(folder, name) {
        Ok(Some(file)) => file.bytes == bytes && private::is_private(&file.status),
        _ => false,
    };
    mend(root, is_whole, |draft| draft.write(folder, name, bytes, Mode::LessUmask(0o755)))
}

/// A launcher starts one `omnivml` for each GPU at once, and only the first must write.
fn mend(
    root: &Folder,
    is_whole: impl Fn() -> bool,
    make: impl Fn(Draft) -> io::Result<()>,
) -> io::Result<()> {
    if is_whole() {
        return Ok(());
    }
    let _lock = root.lock("lock")?;
    if is_whole() { Ok(()) } else { make(Draft { folder: root, name: "draft" }) }
}

#[cfg(test)]
mod tests {
    use std::{fs, thread};

    use super::*;
    use crate::os::{
        file::{self, symlink},
        folder,
    };

    const BUNDLE: Bundle = Bundle {
        name: "1.0-a",
        library: &[7; 100_000],
        smi: b"program",
        query_cuda: b"cuda",
        sitecustomize: b"start",
        hook: &[("__init__.py", b"hook")],
    };

    fn unpack(data: &Path) -> io::Result<Tree> {
        BUNDLE.unpack([data.to_owned()])
    }

    fn mode(path: &Path) -> u32 {
        folder::status_of(&fs::File::open(path).unwrap()).unwrap().mode
    }

    fn set_mode(path: &Path, mode: u32) {
        folder::set_mode(&fs::File::open(path).unwrap(), mode).unwrap();
    }

    fn assert_whole(tree: &Tree) {
        assert_eq!(fs::read(tree.lib.join("libnvidia-ml.so")).unwrap(), BUNDLE.library);
        assert_eq!(fs::read(tree.bin.join(SMI)).unwrap(), BUNDLE.smi);
        assert_eq!(fs::read(tree.lib.join("cuda-query/libcuda.so.1")).unwrap(), b"cuda");
        let python = tree.hook().unwrap();
        assert_eq!(fs::read(python.join("sitecustomize.py")).unwrap(), b"start");
        assert_eq!(fs::read(python.join("_omnivml_hook/__init__.py")).unwrap(), b"hook");
    }

    #[test]
    fn the_folder_is_private_and_written_once() {
        let data = tempfile::tempdir().unwrap();
        let tree = unpack(data.path()).unwrap();
        assert_whole(&tree);
        assert_eq!(mode(&data.path().join("omnivml/1.0-a")) & 0o777, 0o700);
        let inode = || file::id(&tree.lib.join(NVML)).unwrap();
        let first = inode();
        assert_eq!(unpack(data.path()).unwrap(), tree);
        assert_eq!(inode(), first);
    }

    #[test]
    fn damage_and_a_killed_runs_draft_are_mended() {
        let data = tempfile::tempdir().unwrap();
        let tree = unpack(data.path()).unwrap();
        fs::write(tree.lib.join(NVML), "short").unwrap();
        fs::remove_file(tree.lib.join("libnvidia-ml.so")).unwrap();
        symlink("nowhere/at/all", data.path().join("omnivml/1.0-a/draft")).unwrap();
        assert_whole(&unpack(data.path()).unwrap());
    }

    #[test]
    fn first_runs_at_the_same_time_all_get_whole_files() {
        let data = tempfile::tempdir().unwrap();
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert_whole(&unpack(data.path()).unwrap()));
            }
        });
    }

    #[test]
    fn no_link_in_our_folders_is_followed() {
        for name in [
            "",
            "1.0-a",
            "1.0-a/lib",
            "1.0-a/lib/cuda-query",
            "1.0-a/bin",
            "1.0-a/python",
            "1.0-a/lock",
        ] {
            let (data, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            let notes = other.path().join("notes");
            fs::write(&notes, "kept").unwrap();
            fs::remove_file(unpack(data.path()).unwrap().lib.join(NVML)).unwrap();
            let link: PathBuf = data.path().join("omnivml").join(name).components().collect();
            fs::rename(&link, data.path().join("moved")).unwrap();
            symlink(if name.ends_with("lock") { &notes } else { other.path() }, link).unwrap();

            assert!(unpack(data.path()).is_err(), "{name}");
            assert_eq!(fs::read_to_string(notes).unwrap(), "kept");
            assert_eq!(fs::read_dir(other.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn a_library_that_others_could_change_is_replaced() {
        let data = tempfile::tempdir().unwrap();
        let library = unpack(data.path()).unwrap().lib.join(NVML);
        fs::rename(&library, data.path().join("elsewhere")).unwrap();
        symlink(data.path().join("elsewhere"), &library).unwrap();
        assert_whole(&unpack(data.path()).unwrap());
        assert!(!library.is_symlink());
        set_mode(&library, 0o777);
        assert_whole(&unpack(data.path()).unwrap());
        assert_eq!(mode(&library) & 0o022, 0);
    }

    #[test]
    fn a_folder_that_others_can_write_gives_way_to_the_next() {
        for (name, open_mode) in [("", 0o777), ("omnivml", 0o770), ("omnivml/1.0-a/lib", 0o1777)] {
            let (open, own) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            unpack(open.path()).unwrap();
            set_mode(&open.path().join(name), open_mode);
            let message = unpack(open.path()).unwrap_err().to_string();
            assert!(message.contains("can be written by other users"), "{message}");
            let tree = BUNDLE.unpack([open.path().into(), own.path().into()]).unwrap();
            assert!(tree.lib.starts_with(own.path().canonicalize().unwrap()));
        }
    }

    #[test]
    fn the_callers_own_link_may_lead_to_the_data_folder() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("disk")).unwrap();
        symlink("disk", home.path().join(".local")).unwrap();
        let tree = unpack(&home.path().join(".local/share")).unwrap();
        assert!(tree.lib.starts_with(home.path().canonicalize().unwrap().join("disk/share")));

        symlink("circle", home.path().join("circle")).unwrap();
        assert!(unpack(&home.path().join("circle")).is_err());
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_named_with_the_remedy() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let message = unpack(file.path()).unwrap_err().to_string();
        assert!(message.contains(file.path().to_str().unwrap()), "{message}");
        assert!(message.contains(DATA_VARIABLE), "{message}");
    }
}
