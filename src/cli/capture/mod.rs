//! `capture`: the files that we read on this machine, as an archive that `OMNIVML_ROOT` replays.

mod privacy;
mod snapshot;

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::Path,
    time::Duration,
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};

use super::{
    Context, Outcome,
    cuda::{self, Answer},
    enumerate, hardware, load_settings,
    output::{as_json, remark, save},
};
use crate::{
    Device, System, backend,
    gpu::PciAddress,
    machine::access_log::{self, Access},
    system::zluda::Zluda,
};
pub use privacy::without_folders;
pub use snapshot::Snapshot;

const FORMAT: u32 = 1;
const MANIFEST: &str = "omnivml-capture.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    version: u32,
    omnivml: String,
    kernel: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cuda: Option<Answer>,
}

/// The manifest of `root`, if that is an unpacked capture.
pub fn manifest_in(root: &Path) -> Outcome<Option<Manifest>> {
    let path = root.join(MANIFEST);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.context("read", &path)?,
    };
    serde_json::from_slice(&bytes).map_err(Into::into).context("read", &path)
}

/// With a time limit for it, the real CUDA's answer is stored too.
pub fn write(path: &Path, cuda_limit: Option<Duration>) -> Outcome {
    let Capture { snapshot, system, asleep } = take(cuda_limit)?;
    for address in asleep {
        remark(format_args!("{address} is asleep; to record its sensors, capture it in use"));
    }
    let bytes = archive([("", &snapshot)]).context("build", path)?;
    save(path, &bytes, "a capture", |file| archive_has(file, MANIFEST))?;
    let count = hardware::found(&system).count();
    remark(format_args!("wrote {} (GPUs: {count})", path.display()));
    Ok(())
}

pub struct Capture {
    pub snapshot: Snapshot,
    system: System,
    /// The GPUs whose sensors it lacks.
    asleep: Vec<PciAddress>,
}

pub fn take(cuda_limit: Option<Duration>) -> Outcome<Capture> {
    let settings = hardware::from_files(&load_settings()?);
    let mut snapshot = Snapshot::new(&settings.root);

    let (system, mut accesses) = access_log::record(|| enumerate(&settings));
    // ZLUDA belongs to the process, not to the machine.
    let (_, zludas) = access_log::record(Zluda::find);
    accesses.retain(|step| !zludas.contains(step));
    snapshot.add(&accesses);
    let system = system?;
    snapshot.add(&access_log::record(|| hardware::unclaimed(&system)).1);

    let mut asleep = Vec::new();
    for (gpu, _) in hardware::found(&system) {
        let mut copy = |work: &dyn Fn()| copy_files_of(work, gpu, &mut snapshot);
        for node in &gpu.identity().nodes {
            copy(&|| _ = system.machine.root.has(node));
        }
        copy(&|| drop((gpu.name(), gpu.topology(gpu), gpu.caveats())));
        copy(&|| drop(gpu.all_readings()));
        for reading in gpu.all_readings() {
            copy(&|| gpu.touch(reading));
        }
        for process in gpu.processes().unwrap_or_default() {
            copy(&|| drop(system.process_name(process.pid)));
        }
        if gpu.is_asleep() {
            asleep.push(gpu.pci().address);
        }
    }

    for backend in backend::ALL {
        let files = (backend.support.record)(&system.machine);
        for (name, bytes) in files.map_err(|error| format!("{}: {error}", backend.name))? {
            snapshot.insert(&name, bytes);
        }
    }

    // It comes last, as it wakes the GPUs.
    let answer = cuda_limit.map(cuda::ask).transpose()?;
    if let Some(answer) = answer.as_ref().filter(|answer| answer.status != cuda::Status::Answered) {
        let why = answer.error.as_deref().unwrap_or("there is none here");
        remark(format_args!("no CUDA or HIP answered ({why}); the capture says so"));
    }
    let manifest = Manifest {
        version: FORMAT,
        omnivml: env!("CARGO_PKG_VERSION").into(),
        kernel: system.machine.root.text("proc/sys/kernel/osrelease").ok(),
        cuda: answer.map(|answer| privacy::answer(answer, &system, &mut snapshot.aliases)),
    };
    snapshot.insert(MANIFEST, as_json(&manifest)?.into_bytes());
    Ok(Capture { snapshot, system, asleep })
}

/// A gzipped tar archive of snapshots, each in the folder that is named beside it.
pub fn archive<'a>(
    parts: impl IntoIterator<Item = (&'a str, &'a Snapshot)>,
) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (folder, snapshot) in parts {
        snapshot.append_to(&mut archive, Path::new(folder))?;
    }
    archive.into_inner()?.finish()
}

/// Whether a file is such an archive, with this manifest.
pub fn archive_has(file: File, manifest: &str) -> bool {
    // Only `dev` and `etc` come before the manifest, and a backup need not be read to its end.
    const MANIFEST_WITHIN: u64 = 64 << 20;
    let mut archive = tar::Archive::new(GzDecoder::new(file).take(MANIFEST_WITHIN));
    let Ok(entries) = archive.entries() else { return false };
    entries.map_while(Result::ok).any(|entry| *entry.path_bytes() == *manifest.as_bytes())
}

/// Copies the files that `work` opens, straight after it, while the sleep rules still allow that.
fn copy_files_of(work: &dyn Fn(), gpu: &Device, snapshot: &mut Snapshot) {
    let was_asleep = gpu.is_asleep();
    let ((), mut accesses) = access_log::record(work);
    if gpu.is_asleep() && !was_asleep {
        accesses.retain(|(_, access)| *access != Access::Opened);
    }
    snapshot.add(&accesses);
}
