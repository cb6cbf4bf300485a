//! Where the library and `nvidia-smi` are, however this program was installed.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use crate::os::{
    names::{LIBRARY_FOLDER, NVML, SMI},
    paths, user,
};

mod bundle;
mod private;

/// The hook's package, and the folder of a tree that holds it with a `sitecustomize` to start it.
const HOOK_PACKAGE: &str = "_omnivml_hook";
const HOOK_FOLDER: &str = "python";

/// The two folders that turn omnivml on when they are first on the search paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    /// Holds the library, under each of NVML's names.
    pub lib: PathBuf,
    /// Holds `nvidia-smi`, and nothing that would shadow another program.
    pub bin: PathBuf,
}

impl Tree {
    /// The tree that belongs to the running executable.
    pub fn locate() -> io::Result<Self> {
        match bundle::EMBEDDED {
            Some(bundle) => bundle.unpack(user::data_folders()),
            None => Self::around(&paths::canonical(&env::current_exe()?)?),
        }
    }

    /// A system package's `PREFIX/bin/omnivml` is a link into its tree, so it needs no case here.
    fn around(executable: &Path) -> io::Result<Self> {
        let prefix = executable.ancestors().nth(2).unwrap_or(executable);
        // A wheel's tree comes first: a shared prefix may hold NVIDIA's files under our names.
        let mut roots = Vec::from_iter(python_packages(prefix));
        // uv may install links to a wheel that it has only unpacked, where we are in `NAME.data/scripts`.
        if prefix.extension().is_some_and(|ending| ending == "data") {
            roots.push(prefix.with_file_name("omnivml"));
        }
        roots.push(prefix.to_owned());
        // On Windows the three files may be kept in a folder of any name.
        let own = executable.parent().map(|own| Self { lib: own.into(), bin: own.into() });
        roots.iter().map(|root| Self::at(root)).chain(own).find(Self::is_whole).ok_or_else(|| {
            let message = format!(
                "{LIBRARY_FOLDER}/{NVML} and bin/{SMI} are not both in {}; run `make`, or install omnivml \
                 again (without `--debug`), and link to the program rather than copy it",
                prefix.display()
            );
            io::Error::new(io::ErrorKind::NotFound, message)
        })
    }

    /// The folder that brings the hook to any Python that has it on `PYTHONPATH`.
    pub fn hook(&self) -> Option<PathBuf> {
        let folder = self.bin.with_file_name(HOOK_FOLDER);
        // Beside a folder of another name, which is no tree's, it could be anybody's.
        if self.bin.ends_with("bin") && is_hook_folder(&folder) { Some(folder) } else { None }
    }

    fn at(root: &Path) -> Self {
        Self { lib: root.join(LIBRARY_FOLDER), bin: root.join("bin") }
    }

    fn is_whole(&self) -> bool {
        self.lib.join(NVML).is_file() && self.bin.join(SMI).is_file()
    }
}

/// Whether it is the [`Tree::hook`] of any tree. `pip install --target` puts the whole package there.
pub fn is_hook_folder(folder: &Path) -> bool {
    folder.join(HOOK_PACKAGE).is_dir() && !folder.join("omnivml").exists()
}

/// Where pip may have put our package, given that it put our programs in `prefix/bin`.
pub fn python_packages(prefix: &Path) -> impl Iterator<Item = PathBuf> {
    let interpreters = ["lib", "lib64"]
        .into_iter()
        .flat_map(|lib| fs::read_dir(prefix.join(lib)).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"py"));
    interpreters
        .flat_map(|entry| ["site-packages", "dist-packages"].map(|site| entry.path().join(site)))
        // Windows's, for an environment and for `pip install --user`.
        .chain([prefix.join("Lib").join("site-packages"), prefix.join("site-packages")])
        // `pip install --target` has no site folder.
        .chain([prefix.to_owned()])
        .map(|site| site.join("omnivml"))
        .filter(|package| package.join("__init__.py").is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn touch(root: &Path, files: &[&str]) {
        for file in files {
            let path = root.join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
    }

    const FILES: [&str; 2] = ["lib/libnvidia-ml.so.1", "bin/nvidia-smi"];

    #[test]
    fn a_plain_tree_is_the_executables_prefix() {
        let root = tempfile::tempdir().unwrap();
        touch(root.path(), &FILES);
        let tree = Tree::around(&root.path().join("bin/omnivml")).unwrap();
        assert_eq!(tree, Tree { lib: root.path().join("lib"), bin: root.path().join("bin") });
    }

    #[test]
    fn a_wheels_tree_wins_over_files_in_the_shared_prefix() {
        for site in ["lib/python3.9/site-packages", "lib64/python3.13t/dist-packages", ""] {
            let root = tempfile::tempdir().unwrap();
            let package = root.path().join(site).join("omnivml");
            touch(root.path(), &FILES);
            touch(&package, &FILES);
            touch(&package, &["__init__.py"]);
            let tree = Tree::around(&root.path().join("bin/omnivml")).unwrap();
            assert_eq!(tree, Tree { lib: package.join("lib"), bin: package.join("bin") });
        }
    }

    #[test]
    fn half_a_tree_is_refused_with_the_folder_named() {
        for file in FILES {
            let root = tempfile::tempdir().unwrap();
            touch(root.path(), &[file]);
            let error = Tree::around(&root.path().join("bin/omnivml")).unwrap_err();
            assert!(error.to_string().contains(root.path().to_str().unwrap()), "{error}");
        }
    }
}
