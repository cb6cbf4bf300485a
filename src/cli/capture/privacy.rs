//! What a capture must not hold: whatever identifies one board, and what people are running.

use std::path::{Component, Path};

use crate::{
    System,
    backend::{self, support::Aliases},
    cli::{cuda::Answer, hardware},
    gpu::Uuid,
    machine::{pci_ids, procfs},
};

/// Whether a path from the root is one that we read on any machine. Those that a process is pointed
/// to, such as its conda environment, bear the names of people and projects wherever they lie.
pub fn is_of_machine(path: &Path) -> bool {
    if path.components().any(|part| part == Component::ParentDir) {
        return false;
    }
    let tables = backend::ALL.iter().flat_map(|backend| backend.support.table_folders);
    let mut folders = ["etc", "usr/bin"].iter().chain(tables);
    is_kernels(path)
        || folders.any(|folder| path.parent() == Some(Path::new(folder)))
        || pci_ids::PLACES.iter().any(|place| path == Path::new(place))
}

fn is_kernels(path: &Path) -> bool {
    ["sys", "dev", "proc"].iter().any(|top| path.starts_with(top)) && !path.starts_with("dev/shm")
}

/// Whether the relative `target` of a link names nothing but the kernel's folders on its way.
pub fn is_kernels_link(link: &Path, target: &Path) -> bool {
    let mut here = link.with_file_name("");
    target.components().all(|part| match part {
        Component::ParentDir => here.pop(),
        _ => {
            here.push(part);
            is_kernels(&here)
        }
    })
}

/// The contents of a file outside the folders of processes, made fit to publish.
pub fn file(path: &Path, bytes: Vec<u8>, aliases: &mut Aliases) -> Vec<u8> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let whole = String::from_utf8_lossy(&bytes);
    for backend in backend::ALL {
        if let Some(text) = (backend.support.redact_file)(&name, &whole, aliases) {
            return text.into_bytes();
        }
    }
    let value = whole.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
    if value.is_empty()
        || !["serial", "uuid", "ecid", "chip_uid"].iter().any(|word| name.contains(word))
    {
        return bytes;
    }
    whole.replace(value, &aliases.serial(value)).into_bytes()
}

/// A runtime's answer, with the stand-ins that the files have, and without paths.
pub fn answer(mut answer: Answer, system: &System, aliases: &mut Aliases) -> Answer {
    answer.library = answer.library.as_deref().map(without_folders);
    answer.error = answer.error.as_deref().map(without_folders);
    answer.output = None;
    for text in answer.devices.iter_mut().filter_map(|device| device.uuid.as_mut()) {
        *text = uuid(text, aliases);
    }
    for list in answer.variables.values_mut() {
        let entries = list.split(',').map(|entry| list_entry(entry, system, aliases));
        *list = entries.collect::<Vec<_>>().join(",");
    }
    answer
}

/// A path, or a loader's message, from its last file name on. A folder's name may have spaces, so
/// nothing tells where a path starts.
pub fn without_folders(text: &str) -> String {
    // glibc ends a message about a version with the path of the library that needs it.
    let text = text.split(" (required by ").next().unwrap_or_default();
    text.rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
}

/// An entry of a visibility variable, which may be a UUID or the start of one.
fn list_entry(entry: &str, system: &System, aliases: &mut Aliases) -> String {
    // Too short for an id, or a number.
    if !entry.contains('-') && entry.len() < 16 || entry.trim().parse::<i64>().is_ok() {
        return entry.into();
    }
    let mut short =
        hardware::found(system).filter_map(|(gpu, _)| gpu.identity().short_uuid.as_ref());
    let whole = short.find(|uuid| uuid.starts_with(entry));
    uuid(whole.map_or(entry, String::as_str), aliases)
}

fn uuid(text: &str, aliases: &mut Aliases) -> String {
    for backend in backend::ALL {
        if let Some(stand_in) = (backend.support.redact_uuid)(text, aliases) {
            return stand_in;
        }
    }
    if text.parse() == Ok(Uuid([0; 16])) {
        return text.into();
    }
    Uuid::derive(&aliases.serial(text)).to_string()
}

/// The pid (or `self`) and the rest of a path in a process's folder.
pub fn of_process(path: &Path) -> Option<(&str, &Path)> {
    let mut parts = path.strip_prefix("proc").ok()?.iter();
    let pid = parts.next()?.to_str().filter(|pid| *pid == "self" || pid.parse::<u32>().is_ok())?;
    Some((pid, parts.as_path()))
}

/// Whether a link in a process's folder leads to a GPU or names a PID namespace.
pub fn is_public(target: &impl AsRef<Path>) -> bool {
    let target = target.as_ref().to_string_lossy();
    procfs::drm_name(&target).is_some() || backend::is_node(&target) || target.starts_with("pid:[")
}

/// What may be kept of a file in a process's folder. Of a kind that is not named here, nothing.
pub fn process_file(pid: &str, within: &Path, bytes: &[u8]) -> Option<String> {
    let whole = String::from_utf8_lossy(bytes);
    let lines =
        |keep: fn(&str) -> bool| whole.split_inclusive('\n').filter(|line| keep(line)).collect();
    Some(match within.iter().next()?.to_str()? {
        "cmdline" => format!("process-{pid}\0"),
        "comm" => format!("process-{pid}\n"),
        "status" => lines(|line| line.starts_with("NSpid:")),
        "fdinfo" => lines(|line| !line.starts_with("drm-client-name")),
        // All that is asked of the memory map is whether CUDA is in it.
        "maps" if whole.contains("/libcuda.") => "/libcuda.so\n".into(),
        "maps" => String::new(),
        _ => return None,
    })
}
