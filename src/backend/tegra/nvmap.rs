//! Memory and processes. The GPU has no memory of its own; the `nvmap` driver gives it the system's.

use std::collections::BTreeMap;

use crate::{
    gpu::{Bytes, Fallback, Memory, Process, Result},
    machine::{
        Dir,
        procfs::{Procfs, Search},
        system_memory::{SystemMemory, drivers_figure},
    },
};

pub fn memory(root: &Dir) -> Result<Memory> {
    // Newer kernels lack the GPU's share, or leave it at 0.
    let share = drivers_figure(root, "NvMapMemUsed").optional()?.filter(|&bytes| bytes > 0);
    let of_clients = || Some(read_clients(root)?.into_values().fold(0, u64::saturating_add));
    Ok(SystemMemory::read(root)?.whole_pool(share.or_else(of_clients)))
}

/// Only root can read the table.
fn read_clients(root: &Dir) -> Option<BTreeMap<u32, u64>> {
    let table = root.whole("sys/kernel/debug/nvmap/iovmm/clients", 1 << 20).ok()?;
    Some(clients(&String::from_utf8_lossy(&table)))
}

pub fn processes(root: &Dir, procfs: &Procfs) -> Result<Vec<Process>> {
    // The table has the host's pids, which in a namespace match the wrong process.
    let held: Vec<(u32, Option<u64>)> = match read_clients(root) {
        Some(clients) if procfs.has_host_pids() => {
            clients.into_iter().map(|(pid, bytes)| (pid, Some(bytes))).collect()
        }
        // PyTorch's out-of-memory message asserts that there is a list, so give the pids at least.
        _ => {
            let scan = procfs.scan(Search::Now)?;
            let users = scan.holders.iter().filter(|(_, holder)| holder.has_open(super::is_node));
            users.map(|(&pid, _)| (pid, None)).collect()
        }
    };
    let total = SystemMemory::read(root).map_or(u64::MAX, |system| system.total);
    let process = |(pid, bytes): (u32, Option<u64>)| {
        // nvmap serves every kind of program alike, so the libraries have to tell them apart.
        let maps = root.whole(&format!("proc/{pid}/maps"), 8 << 20);
        let compute =
            maps.map_or(true, |maps| String::from_utf8_lossy(&maps).contains("/libcuda."));
        let memory = bytes.filter(|&bytes| bytes <= total).map(Bytes);
        Process { pid, memory, compute, graphics: !compute }
    };
    Ok(held.into_iter().map(process).collect())
}

/// The table of clients as a capture may hold it, without the programs' names.
pub fn redact(file_name: &str, table: &str) -> Option<String> {
    if file_name != "clients" {
        return None;
    }
    let row = |(pid, bytes)| format!("user process-{pid} {pid} {}K\n", bytes >> 10);
    Some(clients(table).into_iter().map(row).collect())
}

/// The bytes that each pid holds. A row is a kind, a name that may have spaces, a pid and `<n>K`.
pub fn clients(table: &str) -> BTreeMap<u32, u64> {
    let row = |line: &str| {
        let mut words = line.split_whitespace().rev();
        let bytes = words.next()?.strip_suffix('K')?.parse::<u64>().ok()?.checked_mul(1024)?;
        Some((words.next()?.parse::<u32>().ok()?, bytes))
    };
    let mut clients = BTreeMap::<u32, u64>::new();
    for (pid, bytes) in table.lines().filter_map(row).filter(|&(pid, bytes)| pid > 0 && bytes > 0) {
        let sum = clients.entry(pid).or_default();
        *sum = sum.saturating_add(bytes);
    }
    clients
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_row_counts_whatever_its_name(
            rows in prop::collection::vec(("[ -~]{0,15}", 1..5_u32, 1..u32::MAX), 0..8)
        ) {
            let mut table = "CLIENT  PROCESS  PID  SIZE\nkernel  kernel  0  64K\n".to_owned();
            let mut expected = BTreeMap::new();
            for (name, pid, size) in rows {
                table += &format!("{:<18} {name:>18} {pid:>8} {size:>10}K\n", "user");
                *expected.entry(pid).or_default() += u64::from(size) << 10;
            }
            prop_assert_eq!(clients(&(table + "total      4096K\n")), expected);
        }

        #[test]
        fn any_text_gives_only_real_clients(table in "([0-9]{0,22}K?[ \n]|.)*") {
            prop_assert!(clients(&table).iter().all(|(&pid, &bytes)| pid > 0 && bytes >= 1024));
        }
    }
}
