//! The TOML config file.

use std::{
    env,
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
    time::Duration,
};

use toml::de::{DeTable, DeValue};

use super::{
    Override, Selector, Settings, SettingsError, depth, keys,
    remembered::{self, Remembered},
};
use crate::{
    gpu::{Error, Result},
    machine::Dir,
    os::{paths, process},
    util::time,
};

/// The newest format that this release reads. A file without a `version` has format 1.
const FORMAT: &str = "1";
const SIZE_LIMIT: u64 = 1 << 20;
/// How long the program at the other end of a pipe has to write the file.
const PIPE_PATIENCE: Duration = Duration::from_secs(5);

/// The file that `OMNIVML_CONFIG` names.
fn chosen() -> Option<PathBuf> {
    let value = env::var_os("OMNIVML_CONFIG")?;
    if value.is_empty() || process::is_privileged() {
        return None;
    }
    let path = value.to_str().map_or_else(|| Path::new(&value), |text| Path::new(text.trim()));
    Some(remembered::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

fn found() -> Option<PathBuf> {
    let mut folders = paths::config_folders();
    if process::is_privileged() {
        // The last is the machine's. The others are whatever the caller says.
        folders = folders.pop().into_iter().collect();
    }
    folders.iter().map(|folder| folder.join("omnivml/config.toml")).find(|path| path.exists())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    static PIPES: Remembered<Vec<u8>> = Remembered::new();
    if let Some(bytes) = PIPES.get(path) {
        return Ok(bytes.clone());
    }
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let folder = Dir::new(path.parent().unwrap_or(path));
    if path.is_file() {
        return folder.whole(name, SIZE_LIMIT);
    }
    let mut pipe = folder.open(name)?.take(SIZE_LIMIT + 1);
    let (mut bytes, start) = (Vec::new(), time::now());
    while let Err(error) = pipe.read_to_end(&mut bytes) {
        if error.kind() != ErrorKind::WouldBlock || time::since(start) > PIPE_PATIENCE {
            return Err(error.into());
        }
        time::sleep(Duration::from_millis(5));
    }
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(Error::NotSupported);
    }
    if !bytes.is_empty() {
        PIPES.insert(path, &bytes);
    }
    Ok(bytes)
}

pub fn load(settings: &mut Settings) -> Result<(), SettingsError> {
    let (setting, path) = match chosen() {
        Some(path) => ("OMNIVML_CONFIG", Some(path)),
        None => ("config file", found()),
    };
    let Some(path) = path else { return Ok(()) };
    let refuse = |problem: &str| SettingsError::value(setting, &path.to_string_lossy(), problem);
    let bytes = read(&path).map_err(|error| match error {
        Error::Exhausted => {
            SettingsError { is_exhaustion: true, ..refuse("no descriptor is free to read it with") }
        }
        _ => refuse("expected a readable file of at most 1 MiB"),
    })?;
    // A byte order mark may choose UTF-16, which PowerShell 5 writes.
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    if is_garbled {
        return Err(refuse("expected UTF-8 text; save the file as UTF-8"));
    }
    parse(settings, &text)
        .map_err(|error| SettingsError::new(format!("{}, {error}", path.display())))?;
    settings.file = Some(path);
    Ok(())
}

pub fn parse(settings: &mut Settings, text: &str) -> Result<(), SettingsError> {
    let refuse = |offset: usize, problem: &str| refusal(text, offset, problem);
    if let Some(offset) = depth::first_excess(text) {
        return Err(refuse(
            offset,
            &format!("expected at most {} levels of nesting", depth::LIMIT),
        ));
    }
    let table = DeTable::parse(text).map_err(|error| {
        refuse(error.span().map_or(0, |span| span.start), &format!("not TOML: {}", error.message()))
    })?;
    // The version comes first, as a newer file's keys may mean anything. GPUs' own entries come
    // last, as a name for all GPUs clears them.
    let mut entries: Vec<_> = table
        .get_ref()
        .iter()
        .map(|(key, value)| (keys::normalized(key.get_ref()), value))
        .collect();
    entries.sort_by_key(|(key, _)| (key != "version", key == "gpu"));
    for (key, value) in entries {
        let at_value = |problem: String| refuse(value.span().start, &problem);
        match (key.as_str(), value.get_ref()) {
            ("version", version) if scalar(version).is_ok_and(|version| version == FORMAT) => {}
            ("version", _) => {
                return Err(at_value(format!(
                    "expected {FORMAT}; a newer file needs a newer omnivml"
                )));
            }
            ("gpu", DeValue::Table(gpus)) => {
                for (name, entry) in gpus {
                    let parsed = gpu_entry(name.get_ref(), entry.get_ref(), name.span().start);
                    settings
                        .per_gpu
                        .push(parsed.map_err(|(offset, problem)| refuse(offset, &problem))?);
                }
            }
            ("gpu", _) => return Err(at_value(GPU_TABLE.into())),
            (key, value) => keys::find(key)
                .and_then(|key| key.apply(settings, &scalar(value)?))
                .map_err(at_value)?,
        }
    }
    Ok(())
}

/// A problem with its place and its line.
fn refusal(text: &str, offset: usize, problem: &str) -> SettingsError {
    let before = &text[..text.floor_char_boundary(offset)];
    let number = before.matches('\n').count();
    let column = before.chars().rev().take_while(|&letter| letter != '\n').count();
    let line = text.lines().nth(number).unwrap_or_default();
    let mut shown = String::new();
    for letter in line.trim_ascii().chars().take(200) {
        match letter {
            '"' | '\'' | '\\' | '\t' => shown.push(letter),
            // This spells out what nobody could see, such as a web page's no-break space.
            _ => shown.extend(letter.escape_debug()),
        }
    }
    let mut message = format!("line {}, column {}: `{shown}`: {problem}", number + 1, column + 1);
    // Between double quotes, a backslash starts an escape.
    if let Some((_, value)) = line.split_once('=')
        && value.contains('\\')
        && !value.trim_start().starts_with('\'')
    {
        message += "; put a path that has backslashes in single quotes";
    }
    SettingsError::new(message.replace(char::is_control, " "))
}

const GPU_TABLE: &str =
    "expected a table such as [gpu.0], named by an index, a quoted bus id or a UUID";

/// One `[gpu.NAME]` table. A problem comes with its place in the file.
fn gpu_entry(
    name: &str,
    entry: &DeValue,
    offset: usize,
) -> Result<(Selector, Override), (usize, String)> {
    let selector = (name.parse().map(Selector::Uuid).ok())
        .or_else(|| name.parse().map(Selector::Address).ok())
        .or_else(|| name.trim().parse().map(Selector::Index).ok());
    let (Some(selector), DeValue::Table(entry)) = (selector, entry) else {
        return Err((offset, GPU_TABLE.into()));
    };
    let mut result = Override::default();
    for (key, value) in entry {
        let set = scalar(value.get_ref()).and_then(|text| {
            match keys::normalized(key.get_ref()).as_str() {
                "name" => result.name = keys::tidy(&text).map(keys::name).transpose()?,
                "compute_cap" => {
                    result.capability = keys::tidy(&text).map(keys::capability).transpose()?
                }
                _ => return Err("unknown setting for one GPU; expected name or compute_cap".into()),
            }
            Ok(())
        });
        set.map_err(|problem| (value.span().start, problem))?;
    }
    Ok((selector, result))
}

/// A value as its variable would hold it. Numbers stay as typed, so `550.10` keeps its zero.
fn scalar(value: &DeValue) -> Result<String, String> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Float(number) => Ok(number.as_str().into()),
        DeValue::Array(items) => Ok(items
            .iter()
            .map(|item| scalar(item.get_ref()))
            .collect::<Result<Vec<_>, _>>()?
            .join(",")),
        _ => Err("expected text, a number or a list of them".into()),
    }
}
