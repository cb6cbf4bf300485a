//! `CUDA_VISIBLE_DEVICES` as NVML's clients, such as PyTorch and nvitop, apply it to NVML's list.
//! They follow CUDA's rules. NVML never applies it for them.

pub const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";

/// The indices that `list` names among `count` GPUs. An entry counts up to its first letter that is
/// no digit.
pub fn indices(list: &str, count: usize) -> Vec<usize> {
    choose(list, |entry| {
        let entry = entry.strip_prefix('+').unwrap_or(entry);
        let digits = entry.split(|letter: char| !letter.is_ascii_digit()).next()?;
        digits.parse().ok().filter(|&index| index < count)
    })
}

/// An entry that names no GPU ends the list, and one that repeats a GPU empties it.
fn choose(list: &str, index_of: impl Fn(&str) -> Option<usize>) -> Vec<usize> {
    let mut chosen = Vec::new();
    for index in list.split(',').map(str::trim).map_while(index_of) {
        if chosen.contains(&index) {
            return Vec::new();
        }
        chosen.push(index);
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

/// The indices that `list` names among GPUs with these UUIDs: all by number, or all by a start of a
/// UUID that no other has.
pub fn apply(list: &str, uuids: &[String]) -> Vec<usize> {
    if !list.starts_with("GPU-") {
        return indices(list, uuids.len());
    }
    choose(list, |entry| {
        if entry.strip_prefix("GPU-")?.is_empty() {
            return None;
        }
        let matches: Vec<_> = (0..uuids.len()).filter(|&at| uuids[at].starts_with(entry)).collect();
        if matches.len() == 1 { Some(matches[0]) } else { None }
    })
}
