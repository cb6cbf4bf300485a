//! `CUDA_VISIBLE_DEVICES` as NVML's clients, such as PyTorch and nvitop, apply it to NVML's list.
//! We never apply it for them.

pub const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";

/// The indices that `list` names among `count` GPUs. An entry counts up to its first letter that is
/// no digit, and one that is invalid or repeated ends the list.
pub fn indices(list: &str, count: usize) -> Vec<usize> {
    let mut chosen = Vec::new();
    for entry in list.split(',').map(str::trim) {
        let entry = entry.strip_prefix('+').unwrap_or(entry);
        let digits = entry.split(|letter: char| !letter.is_ascii_digit()).next();
        match digits.unwrap_or_default().parse() {
            Ok(index) if index < count && !chosen.contains(&index) => chosen.push(index),
            _ => break,
        }
    }
    chosen
}

/// The list in which clients that apply `cuda_list` find the runtime's `devices`, in their order.
/// The other places go to the rest of the `usable` GPUs, then to those that the runtime `rejected`.
pub fn arrange(
    cuda_list: &str,
    devices: &[usize],
    usable: &[usize],
    rejected: &[usize],
) -> Vec<usize> {
    // Clients take their first device from `slots[0]`, and stop at an index beyond the list.
    let slots = indices(cuda_list, usable.len() + rejected.len());
    if devices.is_empty() && !slots.is_empty() {
        return Vec::new();
    }
    let placed = slots.len().min(devices.len());
    let needed = slots[..placed].iter().map(|slot| slot + 1).max().unwrap_or(0);
    let mut length = usable.len().max(needed);
    if let Some(&surplus) = slots.get(placed)
        && surplus >= needed
    {
        length = length.min(surplus);
    }
    // A rejected GPU is listed only to keep a later one at its index.
    let mut others =
        usable.iter().chain(rejected).filter(|gpu| !devices[..placed].contains(gpu)).copied();
    let mut list = Vec::new();
    for index in 0..length {
        match slots[..placed].iter().position(|&slot| slot == index) {
            Some(device) => list.push(devices[device]),
            None => list.extend(others.next()),
        }
    }
    list
}

/// The indices that `list` names, by number or by the start of a UUID, among GPUs with these UUIDs.
pub fn apply(list: &str, uuids: &[String]) -> Vec<usize> {
    if !list.starts_with("GPU-") {
        return indices(list, uuids.len());
    }
    let mut chosen = Vec::new();
    for entry in list.split(',').map(str::trim) {
        let starts_so = |uuid: &String| entry.starts_with("GPU-") && uuid.starts_with(entry);
        match uuids.iter().position(starts_so) {
            Some(index) if !chosen.contains(&index) => chosen.push(index),
            _ => break,
        }
    }
    chosen
}
