//! The machine as its kernel's files show it: sysfs, `/proc` and `/dev`, under one root.
//!
//! This is plain file reading, so a recording of a Linux machine can be replayed on any OS.

pub mod access_log;
mod dir;
pub mod dri;
pub mod drm;
pub mod fdinfo;
pub mod hwmon;
pub mod pci;
pub mod pci_ids;
pub mod power_supply;
pub mod procfs;
pub mod runtime_pm;
pub mod system_memory;

pub use dir::{Dir, noting_faults, remember};

use std::{path::Path, sync::Arc};

use once_cell::race::OnceBox;

use crate::{gpu::Result, os::paths};

/// The machine whose GPUs are read: `/`, or a recording of one. Back ends share its scans.
pub struct Machine {
    pub root: Dir,
    pub procfs: Arc<procfs::Procfs>,
    /// For discovery only.
    pub dri: dri::Dri,
    cards: OnceBox<Vec<drm::Card>>,
}

impl Machine {
    /// `is_node` knows the GPUs' device nodes outside `/dev/dri`.
    pub fn new(root: &Path, is_node: procfs::NodeTest) -> Self {
        let root = Dir::new(paths::kernel_files(root));
        let procfs = Arc::new(procfs::Procfs::new(&root, is_node));
        Self { procfs, dri: dri::Dri::new(&root), root, cards: OnceBox::new() }
    }

    /// The PCI devices that have a DRM driver, in PCI order.
    pub fn cards(&self) -> Result<&[drm::Card]> {
        Ok(self.cards.get_or_try_init(|| drm::cards(&self.root, &self.dri).map(Box::new))?)
    }
}
