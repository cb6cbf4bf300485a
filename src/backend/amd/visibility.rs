//! The variables that hide and reorder AMD GPUs, read exactly as ROCr and HIP read them
//! (ROCr's `amd_filter_device.cpp`; clr's `flags.cpp` and `rocdevice.cpp`).
//!
//! Each filter takes the GPUs' unique ids, and gives positions among them.

use super::uuid::rocr_text;

pub const ROCR: &str = "ROCR_VISIBLE_DEVICES";
pub const HIP: &str = "HIP_VISIBLE_DEVICES";

/// Why a GPU is not listed.
pub const HIDDEN_BY_ROCR: &str = "a visibility variable, ROCR_VISIBLE_DEVICES, hides it";
pub const HIDDEN_BY_HIP: &str = "a visibility variable, HIP_VISIBLE_DEVICES, hides it";

/// What C's `isspace` accepts.
const BLANKS: [char; 6] = [' ', '\t', '\n', '\x0b', '\x0c', '\r'];

/// A variable's value, whatever its encoding.
pub fn variable(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().into_owned())
}

/// `ROCR_VISIBLE_DEVICES`. An invalid or repeated entry ends the list.
pub fn rocr_filter(list: &str, unique_ids: &[Option<u64>]) -> Vec<usize> {
    let mut chosen = Vec::new();
    for entry in list.split_terminator(',').take(unique_ids.len()) {
        let entry = entry.trim_matches(BLANKS).to_ascii_lowercase();
        if entry.is_empty() {
            // ROCr throws, and so does not start.
            return Vec::new();
        }
        let index = match entry.strip_prefix("gpu-") {
            Some(digits) => only_one_starting(digits, unique_ids),
            None => c_int(&entry).and_then(|index| usize::try_from(index).ok()),
        };
        match index {
            Some(index) if index < unique_ids.len() && !chosen.contains(&index) => {
                chosen.push(index);
            }
            _ => break,
        }
    }
    chosen
}

fn only_one_starting(digits: &str, unique_ids: &[Option<u64>]) -> Option<usize> {
    let starts_so = |id: u64| !digits.is_empty() && format!("{id:016x}").starts_with(digits);
    let mut matches = (0..unique_ids.len()).filter(|&gpu| unique_ids[gpu].is_some_and(starts_so));
    match (matches.next(), matches.next()) {
        (Some(gpu), None) => Some(gpu),
        _ => None,
    }
}

/// `(int)strtol(text, &end, 0)` for lower-case text, if that takes all of it.
pub fn c_int(text: &str) -> Option<i32> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, radix) = match unsigned.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None if unsigned.starts_with('0') => (unsigned, 8),
        None => (unsigned, 10),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let magnitude = i64::from_str_radix(digits, radix);
    let long = if text.starts_with('-') {
        magnitude.map_or(i64::MIN, |magnitude| -magnitude)
    } else {
        magnitude.unwrap_or(i64::MAX)
    };
    Some(long as i32)
}

/// The list that HIP takes from the value of `HIP_VISIBLE_DEVICES` or `CUDA_VISIBLE_DEVICES`. It
/// drops double quotes, and `""` then counts as unset. An empty value is a list of no GPU.
pub fn hip_list(value: &str) -> Option<&str> {
    let quoted = value.trim_matches(' ').strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match quoted {
        Some("") => None,
        Some(list) => Some(list),
        None => Some(value),
    }
}

/// A [`hip_list`]. An invalid entry ends it; a repeated one is skipped.
pub fn hip_filter(list: &str, unique_ids: &[Option<u64>], takes_uuids: bool) -> Vec<usize> {
    let mut chosen = Vec::new();
    for entry in list.split(',') {
        let index = if takes_uuids && entry.starts_with("GPU-") {
            unique_ids.iter().position(|&id| rocr_text(id).starts_with(entry))
        } else {
            (0..unique_ids.len()).find(|index| index.to_string() == entry)
        };
        let Some(index) = index else { break };
        if !chosen.contains(&index) {
            chosen.push(index);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    const GPUS: [Option<u64>; 4] = [Some(0xab12 << 48), Some(0xab34 << 48), None, Some(7)];

    #[test]
    fn as_rocr_reads_it() {
        for (list, expected) in [
            ("", &[][..]),
            (" 3 , 0x1,00", &[3, 1, 0]),
            ("1,1,0", &[1]),
            ("0,4,1", &[0]),
            ("-1", &[]),
            ("gpu-AB3,GPU-0000000000000007", &[1, 3]),
            ("GPU-ab", &[]),
            ("GPU-XX", &[]),
            ("-0,4294967297", &[0, 1]),
            ("0x+1", &[]),
            ("1,", &[1]),
            ("1,,0", &[]),
            ("3,2,1,0,,", &[3, 2, 1, 0]),
        ] {
            assert_eq!(rocr_filter(list, &GPUS), expected, "{list}");
        }
    }

    #[test]
    fn as_hip_reads_it() {
        for (value, expected) in [
            ("", &[][..]),
            ("1,1,0", &[1, 0]),
            ("2, 1", &[2]),
            ("01", &[]),
            (" \"3,1\" ", &[3, 1]),
            ("\"1\",0", &[]),
            ("GPU-ab", &[0]),
            ("GPU-AB12", &[]),
            ("GPU-61623132-3030-3030-3030-303030303030", &[]),
        ] {
            assert_eq!(hip_filter(hip_list(value).unwrap(), &GPUS, true), expected, "{value}");
        }
    }
}
