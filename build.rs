//! `cargo install` installs nothing but executables, so its `omnivml` has to carry the libraries,
//! `nvidia-smi` and the Python hook. This script builds and lists them.

use std::{
    env, fs,
    hash::{DefaultHasher, Hasher},
    io,
    path::{Path, PathBuf},
    process::Command,
};

const LIBRARIES: [&str; 2] = ["libnvidia-ml", "libcuda"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(bundled)");
    // The bundle costs a second build, so checks, tests and crates that depend on us go without.
    let is_dependency = option_env!("CARGO_PRIMARY_PACKAGE").is_none();
    if !cfg!(feature = "bundle") || variable("PROFILE") != "release" || is_dependency {
        return Ok(());
    }

    let built = build(&Path::new(&variable("OUT_DIR")).join("bundle"))?;
    let files = if variable("CARGO_CFG_TARGET_OS") == "windows" {
        ["nvidia_ml.dll", "nvidia-smi.exe", "cuda_query.dll"]
    } else {
        ["libnvidia_ml.so", "nvidia-smi", "libcuda_query.so"]
    };
    let mut hasher = DefaultHasher::new();
    for (name, file) in ["LIBRARY", "SMI", "QUERY_CUDA"].into_iter().zip(files) {
        hasher.write(&fs::read(built.join(file))?);
        println!("cargo::rustc-env=BUNDLED_{name}={}", built.join(file).display());
    }
    list_hook(&mut hasher)?;
    println!("cargo::rustc-env=BUNDLED_HASH={:016x}", hasher.finish());
    println!("cargo::rustc-cfg=bundled");
    for source in ["src", "packaging", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
    }
    Ok(())
}

/// Names the Python hook's files to the compiler. Those of its package are listed in Rust.
fn list_hook(hasher: &mut impl Hasher) -> io::Result<()> {
    let packaging = env::current_dir()?.join("packaging");
    let sitecustomize = packaging.join("sitecustomize.py");
    hasher.write(&fs::read(&sitecustomize)?);
    println!("cargo::rustc-env=BUNDLED_SITECUSTOMIZE={}", sitecustomize.display());

    let mut files = Vec::new();
    for entry in fs::read_dir(packaging.join("python/_omnivml_hook"))? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|ending| ending == "py" || ending == "txt"));
    files.sort();
    let mut list = String::new();
    for file in files {
        hasher.write(&fs::read(&file)?);
        list += &format!("({:?}, include_bytes!({file:?})),", file.file_name().unwrap_or_default());
    }
    let source = Path::new(&variable("OUT_DIR")).join("hook.rs");
    fs::write(&source, format!("&[{list}]"))?;
    println!("cargo::rustc-env=BUNDLED_HOOK={}", source.display());
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// Builds in `folder`, and gives the folder of the products.
fn build(folder: &Path) -> io::Result<PathBuf> {
    let target = variable("TARGET");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["build", "--release", "--no-default-features", "--features=omnivml/smi"]);
    cargo.args(["--target", &target]);
    // The cargo that runs this script holds the locks of its own folders.
    cargo.env("CARGO_TARGET_DIR", folder).env("CARGO_BUILD_BUILD_DIR", folder);
    if Path::new("packaging/libcuda/Cargo.toml").exists() {
        cargo.arg("--locked");
    } else {
        restore_workspace(&folder.join("source"))?;
        cargo.arg("--workspace").current_dir(folder.join("source"));
    }
    let status = cargo.status()?;
    assert!(status.success(), "cannot build the libraries and nvidia-smi: {status}");
    Ok(folder.join(target).join("release"))
}

/// Cargo publishes a crate without its workspace, and without any folder that has a manifest. So
/// `packaging/crate` links to the libraries' manifests under other names, and they are put back here.
fn restore_workspace(copy: &Path) -> io::Result<()> {
    for name in ["Cargo.lock", "build.rs", "packaging", "src"] {
        copy_all(Path::new(name), &copy.join(name))?;
    }
    for name in LIBRARIES {
        let manifest = copy.join("packaging").join(name).join("Cargo.toml");
        copy_all(Path::new(&format!("packaging/crate/{name}.toml")), &manifest)?;
    }
    let members = LIBRARIES.map(|name| format!("packaging/{name}"));
    let manifest = fs::read_to_string("Cargo.toml")?;
    fs::write(copy.join("Cargo.toml"), format!("{manifest}\n[workspace]\nmembers = {members:?}\n"))
}

fn copy_all(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            copy_all(&entry.path(), &to.join(entry.file_name()))?;
        }
    } else {
        fs::create_dir_all(to.parent().expect("it is in the copy"))?;
        fs::copy(from, to)?;
    }
    Ok(())
}
