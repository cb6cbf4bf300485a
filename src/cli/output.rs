//! Where results go: the standard streams, and files that are never seen half written.

use std::{
    ffi::OsStr,
    fmt::Display,
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use clap::builder::styling::Style;
use serde::Serialize;

use super::{
    Context, Outcome,
    files::{Draft, Mode},
};
use crate::os::{folder::Folder, user::User};

pub const BOLD: Style = Style::new().bold();

/// Text in a style, for [`print_styled`].
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// Writes to standard output. A reader that has gone, as `head` does, is no failure.
pub fn print(text: impl AsRef<[u8]>) -> Outcome {
    write_to(io::stdout().lock(), text.as_ref())
}

/// As [`print()`], with the text's colours removed unless a terminal wants them.
pub fn print_styled(text: &str) -> Outcome {
    write_to(anstream::stdout().lock(), text.as_bytes())
}

fn write_to(mut stdout: impl Write, bytes: &[u8]) -> Outcome {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}"))
        }
        _ => Ok(()),
    }
}

/// A value as the JSON that our reports and manifests are.
pub fn as_json(value: &impl Serialize) -> Outcome<String> {
    Ok(serde_json::to_string_pretty(value).map_err(|error| error.to_string())? + "\n")
}

/// Writes a line to standard error.
pub fn remark(message: impl Display) {
    // There is nowhere left to report a failure of this.
    let _ = writeln!(io::stderr(), "omnivml: {message}");
}

/// A slip such as `capture -- ./app` must lose nothing. So a file that has contents may be replaced
/// only if `is_ours` knows them for `what` we write.
pub fn check_replaceable(path: &Path, what: &str, is_ours: fn(File) -> bool) -> Outcome {
    if path.metadata().is_ok_and(|present| present.is_file() && present.len() > 0)
        && !is_ours(File::open(path).context("read", path)?)
    {
        let path = path.display();
        return Err(format!("{path} exists and is not {what}; remove it, or give another name"));
    }
    Ok(())
}

/// Writes the file that the user named, if it may be replaced. A link, a pipe or a device is
/// written through.
pub fn save(path: &Path, bytes: &[u8], what: &str, is_ours: fn(File) -> bool) -> Outcome {
    check_replaceable(path, what, is_ours)?;
    if is_written_through(path) {
        return fs::write(path, bytes).context("write", path);
    }
    replace(path, bytes).context("write", path)
}

/// Fails as [`save`] would for want of a folder that takes a new file, and leaves nothing behind.
pub fn check_writable(path: &Path) -> Outcome {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into()).context("write", path);
    }
    if is_written_through(path) {
        return Ok(());
    }
    let try_draft = |(folder, _): (Folder, _)| {
        folder.remove(draft_name())?;
        folder.create_file(draft_name(), 0o600)?;
        folder.remove(draft_name())
    };
    folder_and_name(path).and_then(try_draft).context("write", path)
}

fn is_written_through(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|present| !present.is_file())
}

fn draft_name() -> String {
    format!(".omnivml-{}", std::process::id())
}

fn folder_and_name(path: &Path) -> io::Result<(Folder, &OsStr)> {
    let name = path.file_name().ok_or(io::ErrorKind::InvalidFilename)?;
    // `file_name` passes over a final slash, by which the user has named a folder.
    if !path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()) {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    Ok((Folder::open(&path.with_file_name("."))?, name))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (folder, name) = folder_and_name(path)?;
    let mode = match folder.entry(name)? {
        // Another user must not choose who may read or change a file of ours.
        Some(present) if present.kind.is_file() && present.owner == User::current() => {
            Mode::Exactly(present.mode & 0o777)
        }
        _ => Mode::LessUmask(0o666),
    };
    let draft = Draft { folder: &folder, name: &draft_name() };
    draft.write(&folder, name, bytes, mode)
}
