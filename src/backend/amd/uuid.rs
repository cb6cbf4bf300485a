//! How ROCr and HIP spell a GPU's unique id. Every GPU that has none gets the same placeholder.

use crate::gpu::Uuid;

/// ROCr's spelling, which the visibility variables take: `GPU-` and 16 hex digits, or `GPU-XX`.
pub fn rocr_text(unique_id: Option<u64>) -> String {
    format!("GPU-{}", digits(unique_id))
}

/// What `hipDeviceGetUuid` gives: the digits of ROCr's spelling, as ASCII.
pub fn of(unique_id: Option<u64>) -> Uuid {
    let digits = digits(unique_id);
    let mut bytes = [0; 16];
    bytes[..digits.len()].copy_from_slice(digits.as_bytes());
    Uuid(bytes)
}

/// Reads the digits of ROCr's spelling, in lower case.
pub fn parse(digits: &str) -> Option<Uuid> {
    if digits == "xx" { Some(of(None)) } else { Some(of(Some(unique_id(digits)?))) }
}

/// The unique id that these are the sixteen hex digits of.
pub fn unique_id(digits: &str) -> Option<u64> {
    if digits.len() != 16 || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    u64::from_str_radix(digits, 16).ok()
}

fn digits(unique_id: Option<u64>) -> String {
    unique_id.map_or("XX".into(), |id| format!("{id:016x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hips_bytes_print_the_nvml_way() {
        let uuid = of(Some(0x1234abcd5678ef90));
        assert_eq!(uuid.to_string(), "GPU-31323334-6162-6364-3536-373865663930");
        assert_eq!("GPU-1234ABCD5678EF90".parse(), Ok(uuid));
        assert_eq!("31323334-6162-6364-3536-373865663930".parse(), Ok(uuid));
        assert_eq!(of(None).to_string(), "GPU-58580000-0000-0000-0000-000000000000");
        assert_eq!("GPU-XX".parse(), Ok(of(None)));
    }

    #[test]
    fn a_prefix_is_no_uuid() {
        assert!("GPU-31323334".parse::<Uuid>().is_err());
    }
}
