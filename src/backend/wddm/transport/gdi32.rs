//! Windows itself: D3DKMT in `gdi32.dll`, and the other DLLs, each loaded when it is first needed.
#![allow(unsafe_code)]

use std::{ffi::c_void, ptr};

use once_cell::race::OnceBox;

use super::{
    Connection, Host, Transport, adl, counters,
    d3dkmt::{Adapters, Call, Kernel},
    devices, kernel32, level_zero, system_library,
};
use crate::{
    backend::wddm::query::{Query, VendorLibrary},
    gpu::{Error, Result},
};

const STATUS_NO_MEMORY: u32 = 0xc000_0017;
const STATUS_ACCESS_DENIED: u32 = 0xc000_0022;
const STATUS_DEVICE_REMOVED: u32 = 0xc000_02b6;
const STATUS_TIMEOUT: u32 = 0x102;

type Function = unsafe extern "system" fn(*mut c_void) -> u32;

#[derive(Clone, Copy)]
pub struct Gdi32 {
    enum_adapters: Function,
    open_adapter: Function,
    close_adapter: Function,
    query_info: Function,
    query_statistics: Function,
    create_device: Function,
    destroy_device: Function,
}

impl Gdi32 {
    /// `None` on other systems, and on a Wine that lacks the calls.
    pub fn get() -> Option<Self> {
        static LOADED: OnceBox<Option<Gdi32>> = OnceBox::new();
        *LOADED.get_or_init(|| Box::new(Self::load()))
    }

    fn load() -> Option<Self> {
        let library = system_library("gdi32.dll").ok()?;
        // SAFETY: each takes the address of one structure, and gives an NTSTATUS.
        let function = |name| unsafe { library.function::<Function>(name) };
        Some(Self {
            enum_adapters: function("D3DKMTEnumAdapters2")?,
            open_adapter: function("D3DKMTOpenAdapterFromLuid")?,
            close_adapter: function("D3DKMTCloseAdapter")?,
            query_info: function("D3DKMTQueryAdapterInfo")?,
            query_statistics: function("D3DKMTQueryStatistics")?,
            create_device: function("D3DKMTCreateDevice")?,
            destroy_device: function("D3DKMTDestroyDevice")?,
        })
    }
}

impl Kernel for Gdi32 {
    unsafe fn call<T>(&self, call: Call, argument: &mut T) -> Result<()> {
        let function = match call {
            Call::EnumAdapters2 => self.enum_adapters,
            Call::OpenAdapterFromLuid => self.open_adapter,
            Call::CloseAdapter => self.close_adapter,
            Call::QueryAdapterInfo => self.query_info,
            Call::QueryStatistics => self.query_statistics,
            Call::CreateDevice => self.create_device,
            Call::DestroyDevice => self.destroy_device,
        };
        // SAFETY: by the caller's promise.
        match unsafe { function(ptr::from_mut(argument).cast()) } {
            0 => Ok(()),
            STATUS_NO_MEMORY => Err(Error::Exhausted),
            STATUS_ACCESS_DENIED => Err(Error::NoPermission),
            STATUS_DEVICE_REMOVED => Err(Error::Lost),
            STATUS_TIMEOUT => Err(Error::Unavailable),
            _ => Err(Error::NotSupported),
        }
    }
}

impl Transport for Gdi32 {
    fn host(&self) -> Host {
        Host::Windows
    }

    fn connect(&self) -> Result<Box<dyn Connection + '_>> {
        Ok(Box::new(Adapters::new(*self)))
    }
}

impl Connection for Adapters<Gdi32> {
    fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        match query {
            Query::Counter(counter) => counters::read(counter),
            Query::Device(address, level, property) => devices::read(address, level, property),
            Query::SystemMemory => kernel32::system_memory(),
            Query::IsInstalled(VendorLibrary::LevelZero) if level_zero::is_left_to_host() => {
                Err(Error::NotSupported)
            }
            Query::IsInstalled(library) => {
                static FOUND: [OnceBox<bool>; 2] = [const { OnceBox::new() }; 2];
                let look = || Box::new(system_library(library.file()).is_ok());
                if *FOUND[library as usize].get_or_init(look) {
                    Ok(Vec::new())
                } else {
                    Err(Error::NotSupported)
                }
            }
            Query::Adl(address, call) => adl::ask(address, call),
            Query::Sysman(address, reading) => level_zero::read(address, reading),
            _ => Adapters::ask(self, query),
        }
    }
}
