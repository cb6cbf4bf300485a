//! Parsers for the small text formats that the kernel uses everywhere.

use std::str::FromStr;

use crate::gpu::{Error, Result};

/// The trimmed text in `bytes`, without the NULs that some drivers and archivers add. Bytes that
/// are not UTF-8 become `?`. Nothing left is no value.
pub fn clean(bytes: &[u8]) -> Result<String> {
    let text = String::from_utf8_lossy(bytes).replace('\0', "").replace('\u{fffd}', "?");
    if text.trim().is_empty() { Err(Error::NotSupported) } else { Ok(text.trim().to_owned()) }
}

/// A decimal number.
pub fn number<T: FromStr>(text: &str) -> Result<T> {
    text.trim().parse().map_err(|_| Error::NotSupported)
}

/// A hexadecimal number, with or without `0x`.
pub fn hex<T: TryFrom<u64>>(text: &str) -> Result<T> {
    let text = text.trim();
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    let value = u64::from_str_radix(digits, 16).map_err(|_| Error::NotSupported)?;
    value.try_into().map_err(|_| Error::NotSupported)
}

/// The lines of `text` that are a key, the `separator` and a value, both trimmed.
pub fn pairs(text: &str, separator: char) -> impl Iterator<Item = (&str, &str)> {
    let pairs = text.lines().filter_map(move |line| line.trim_ascii().split_once(separator));
    pairs.map(|(key, value)| (key.trim_ascii(), value.trim_ascii()))
}

/// The value of the first line of `text` that has `key`.
pub fn field<'a>(text: &'a str, separator: char, key: &str) -> Result<&'a str> {
    let found = pairs(text, separator).find(|pair| pair.0 == key);
    found.map(|pair| pair.1).ok_or(Error::NotSupported)
}

/// A list of CPUs or NUMA nodes such as `0-3,8`.
pub fn id_list(text: &str) -> Result<Vec<u32>> {
    const LIMIT: u32 = 65_536;
    let mut ids = Vec::new();
    for range in text.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (u32, u32) = (number(first)?, number(last)?);
        if first > last || last >= LIMIT || ids.len() > LIMIT as usize {
            return Err(Error::NotSupported);
        }
        ids.extend(first..=last);
    }
    Ok(ids)
}

/// One line that is safe in a CSV cell and on a terminal, of at most `limit` bytes.
pub fn label(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c == ',' || c.is_control() || c.is_whitespace());
    let mut label = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    while label.len() > limit || label.ends_with(' ') {
        label.pop();
    }
    label
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stray_bytes_read_as_the_clean_file() {
        assert_eq!(clean(b"4\x002\n\0\0"), Ok("42".into()));
        assert_eq!(clean(b"a\xff\xfeb"), Ok("a??b".into()));
        for empty in [&b""[..], b"\n", b"\0\0"] {
            assert_eq!(clean(empty), Err(Error::NotSupported));
        }
    }

    #[test]
    fn id_lists() {
        assert_eq!(id_list("0-2,8"), Ok(vec![0, 1, 2, 8]));
        for bad in ["3-1", "0-4294967295", "a", "1,,2"] {
            assert_eq!(id_list(bad), Err(Error::NotSupported));
        }
    }

    #[test]
    fn labels_are_one_short_cell() {
        assert_eq!(
            label("Advanced Micro Devices, Inc.\n\x1bRadeon", 63),
            "Advanced Micro Devices Inc. Radeon"
        );
        assert_eq!(label("ab ééé", 4), "ab");
    }
}
