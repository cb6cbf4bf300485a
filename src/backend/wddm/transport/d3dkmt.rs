//! The D3DKMT calls. `gdi32.dll` and `/dev/dxg` take the same structures.
#![allow(unsafe_code)]

use crate::{
    backend::wddm::{
        query::{Info, Luid, Query, Statistic},
        reply::{self, ADAPTER_ROW},
    },
    gpu::{Error, Result},
};

const MOST_ADAPTERS: usize = 64;
/// Put where a result begins. Wine always succeeds without writing one, and so does `/dev/dxg` for
/// an adapter that has gone, while zeros would be an idle engine.
const UNWRITTEN: u64 = 0xa5a5_a5a5_a5a5_a5a5;

#[derive(Clone, Copy)]
pub enum Call {
    EnumAdapters2,
    OpenAdapterFromLuid,
    CloseAdapter,
    QueryAdapterInfo,
    QueryStatistics,
    CreateDevice,
    DestroyDevice,
}

pub trait Kernel {
    /// # Safety
    /// `T` must be the call's structure, and the addresses in it writable for the lengths in it.
    unsafe fn call<T>(&self, call: Call, argument: &mut T) -> Result<()>;
}

/// `LUID`, which is aligned as 32 bits are.
pub fn halves(Luid(luid): Luid) -> [u32; 2] {
    [luid as u32, (luid >> 32) as u32]
}

#[repr(C)]
struct EnumAdapters2 {
    count: u32,
    adapters: *mut u8,
}

#[repr(C)]
struct OpenAdapterFromLuid {
    luid: [u32; 2],
    handle: u32,
}

#[repr(C)]
struct QueryAdapterInfo {
    handle: u32,
    kind: u32,
    data: *mut u8,
    size: u32,
}

#[repr(C)]
struct QueryStatistics {
    kind: u32,
    luid: [u32; 2],
    /// A handle on Windows, where we give none, and a thread's id in WSL2.
    process: usize,
    result: [u64; 97],
    index: u32,
}

#[repr(C)]
struct CreateDevice {
    adapter: u64,
    flags: u32,
    device: u32,
    /// Buffers and their sizes, which only drivers for Direct3D 10 use.
    unused: [usize; 6],
}

/// Room for a structure, aligned for any of them.
#[repr(C, align(8))]
struct Buffer<const N: usize>([u8; N]);

/// The adapters that are open for one reading. Dropping it closes them.
pub struct Adapters<K: Kernel> {
    pub kernel: K,
    handles: Vec<(Luid, u32)>,
}

impl<K: Kernel> Adapters<K> {
    pub fn new(kernel: K) -> Self {
        Self { kernel, handles: Vec::new() }
    }

    pub fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        match query {
            Query::Adapters => self.enumerate(),
            Query::Info(luid, info) => self.info(luid, info),
            Query::Statistics(luid, statistic) => self.statistics(luid, statistic),
            Query::Wake(luid) => self.wake(luid),
            _ => Err(Error::NotSupported),
        }
    }

    fn enumerate(&mut self) -> Result<Vec<u8>> {
        let mut rows = Buffer([0; MOST_ADAPTERS * ADAPTER_ROW]);
        let mut list = EnumAdapters2 { count: MOST_ADAPTERS as u32, adapters: rows.0.as_mut_ptr() };
        // SAFETY: there is room for `count` rows.
        unsafe { self.kernel.call(Call::EnumAdapters2, &mut list) }?;
        let rows = &rows.0[..MOST_ADAPTERS.min(list.count as usize) * ADAPTER_ROW];
        for row in rows.as_chunks::<ADAPTER_ROW>().0 {
            if let Ok(handle) = reply::nonzero(reply::u32_at(row, 0)?) {
                self.handles.push((Luid(reply::u64_at(row, 4)?), handle));
            }
        }
        Ok(rows.to_vec())
    }

    fn handle(&mut self, luid: Luid) -> Result<u32> {
        if let Some((_, handle)) = self.handles.iter().find(|(open, _)| *open == luid) {
            return Ok(*handle);
        }
        let mut open = OpenAdapterFromLuid { luid: halves(luid), handle: 0 };
        // SAFETY: that is the call's structure.
        unsafe { self.kernel.call(Call::OpenAdapterFromLuid, &mut open) }?;
        self.handles.push((luid, reply::nonzero(open.handle)?));
        Ok(open.handle)
    }

    fn info(&mut self, luid: Luid, info: Info) -> Result<Vec<u8>> {
        let (kind, size, first_word) = info.request();
        let mut buffer = Buffer([0; 2080]);
        let data = &mut buffer.0[..size];
        data[..4].copy_from_slice(&first_word.to_le_bytes());
        let handle = self.handle(luid)?;
        let mut query =
            QueryAdapterInfo { handle, kind, data: data.as_mut_ptr(), size: size as u32 };
        // SAFETY: `data` has `size` bytes, and none of these structures holds an address.
        unsafe { self.kernel.call(Call::QueryAdapterInfo, &mut query) }?;
        Ok(data.to_vec())
    }

    /// Windows powers an adapter up to make a device on it.
    fn wake(&mut self, luid: Luid) -> Result<Vec<u8>> {
        let adapter = self.handle(luid)?.into();
        let mut create = CreateDevice { adapter, flags: 0, device: 0, unused: [0; 6] };
        // SAFETY: those are the calls' structures; the second's is a handle.
        unsafe {
            self.kernel.call(Call::CreateDevice, &mut create)?;
            self.kernel.call(Call::DestroyDevice, &mut create.device)?;
        }
        Ok(Vec::new())
    }

    fn statistics(&self, luid: Luid, statistic: Statistic) -> Result<Vec<u8>> {
        let (kind, thread, index) = statistic.request();
        let (luid, process) = (halves(luid), thread as usize);
        let mut query = QueryStatistics { kind, luid, process, result: [0; 97], index };
        query.result[0] = UNWRITTEN;
        // SAFETY: that is the call's structure.
        unsafe { self.kernel.call(Call::QueryStatistics, &mut query) }?;
        if query.result[0] == UNWRITTEN {
            return Err(Error::NotSupported);
        }
        Ok(query.result.iter().flat_map(|word| word.to_le_bytes()).collect())
    }
}

impl<K: Kernel> Drop for Adapters<K> {
    fn drop(&mut self) {
        // Closing `/dev/dxg` is not enough: all of a process's descriptors share its handles.
        for (_, handle) in &mut self.handles {
            // SAFETY: the call's structure is a handle.
            let _ = unsafe { self.kernel.call(Call::CloseAdapter, handle) };
        }
    }
}
