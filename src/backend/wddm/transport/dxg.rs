//! WSL2's `/dev/dxg`, which passes D3DKMT calls on to the host. A container needs only this node.
#![allow(unsafe_code)]

use std::{fs::File, io::ErrorKind};

use super::{
    Connection, Host, Transport,
    d3dkmt::{self, Adapters, Call, Kernel},
};
use crate::{
    backend::wddm::query::{Luid, Query},
    gpu::{Error, Fallback, Result},
    machine::Dir,
    os::ioctl,
    util::text,
};

pub const NODE: &str = "dev/dxg";
/// Where librocdxg installs the file, and where its README mounts it in a container.
const ADDED_IDS: [&str; 2] = ["opt/rocm/share/rocdxg/dids.conf", "usr/share/rocdxg/dids.conf"];
const ENUM_PROCESSES: u32 = 0x48;
/// A list that is too short fails without telling the size.
const MOST_PROCESSES: usize = 4096;

/// The machine's root.
pub struct Dxg(pub Dir);

struct Node(File);

struct Open<'a> {
    root: &'a Dir,
    adapters: Adapters<Node>,
}

#[repr(C)]
struct EnumProcesses {
    luid: [u32; 2],
    threads: *mut u32,
    count: u64,
}

impl Transport for Dxg {
    fn host(&self) -> Host {
        Host::Wsl
    }

    fn connect(&self) -> Result<Box<dyn Connection + '_>> {
        Ok(Box::new(Open { root: &self.0, adapters: Adapters::new(Node(self.0.open(NODE)?)) }))
    }
}

impl Connection for Open<'_> {
    fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        match query {
            Query::Threads(luid) => self.adapters.kernel.threads(luid),
            Query::AddedIds => {
                let read = |file| self.root.whole(file, 1 << 16);
                read(ADDED_IDS[0]).or_try(|| read(ADDED_IDS[1]))
            }
            Query::ProcessOf(thread) => {
                let pid: u32 = self.root.parse(&format!("proc/{thread}/status"), |status| {
                    text::number(text::field(status, ':', "Tgid")?)
                })?;
                Ok(pid.to_le_bytes().to_vec())
            }
            _ => self.adapters.ask(query),
        }
    }
}

impl Node {
    /// # Safety
    /// As for [`Kernel::call`].
    unsafe fn request<T>(&self, number: u32, argument: &mut T) -> Result<()> {
        // SAFETY: by the caller's promise.
        match unsafe { ioctl::read_write(&self.0, b'G', number, argument) } {
            Ok(()) => Ok(()),
            // This driver turns the host's STATUS_NOT_SUPPORTED into EPERM.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(Error::NotSupported),
            Err(error) => Err(error.into()),
        }
    }

    fn threads(&self, luid: Luid) -> Result<Vec<u8>> {
        let mut threads = vec![0; MOST_PROCESSES];
        let (luid, count) = (d3dkmt::halves(luid), threads.len() as u64);
        let mut list = EnumProcesses { luid, threads: threads.as_mut_ptr(), count };
        // SAFETY: there is room for `count` ids.
        unsafe { self.request(ENUM_PROCESSES, &mut list) }?;
        threads.truncate(list.count as usize);
        if threads.contains(&0) {
            return Err(Error::NotSupported);
        }
        Ok(threads.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}

impl Kernel for Node {
    unsafe fn call<T>(&self, call: Call, argument: &mut T) -> Result<()> {
        let number = match call {
            Call::OpenAdapterFromLuid => 0x01,
            Call::CreateDevice => 0x02,
            Call::QueryAdapterInfo => 0x09,
            Call::EnumAdapters2 => 0x14,
            Call::CloseAdapter => 0x15,
            Call::DestroyDevice => 0x19,
            Call::QueryStatistics => 0x43,
        };
        // SAFETY: by the caller's promise.
        unsafe { self.request(number, argument) }
    }
}
