//! What identifies one AMD board, and so must not be in a capture.

use super::uuid;
use crate::{backend::support::Aliases, gpu::Uuid, util::text};

/// The contents of a file of amdgpu's or KFD's that holds a unique id or a hive id, with those
/// replaced.
pub fn redact_file(name: &str, contents: &str, aliases: &mut Aliases) -> Option<String> {
    let value = contents.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
    Some(match name {
        "properties" => contents.lines().map(|line| property(line, aliases) + "\n").collect(),
        "unique_id" => format!("{:016x}\n", aliases.id(text::hex(value).unwrap_or(0))),
        _ if name.contains("hive_id") => format!("{}\n", aliases.id(value.parse().unwrap_or(0))),
        _ => return None,
    })
}

/// A line of a KFD node, which gives in decimal the ids that the PCI device gives in hex.
fn property(line: &str, aliases: &mut Aliases) -> String {
    match line.trim().split_once(char::is_whitespace) {
        Some((key @ ("unique_id" | "hive_id"), id)) => {
            format!("{key} {}", aliases.id(id.trim().parse().unwrap_or(0)))
        }
        _ => line.into(),
    }
}

/// For a UUID of HIP's, the one that HIP would give on the capture's files.
pub fn redact_uuid(text: &str, aliases: &mut Aliases) -> Option<String> {
    let reported: Uuid = text.parse().ok()?;
    if reported == uuid::of(None) {
        return Some(text.into());
    }
    let stand_in = Some(aliases.id(uuid::unique_id(str::from_utf8(&reported.0).ok()?)?));
    let is_short = text.len() <= uuid::rocr_text(stand_in).len();
    Some(if is_short { uuid::rocr_text(stand_in) } else { uuid::of(stand_in).to_string() })
}
