//! What the renderers draw on. The machine is one source; tests supply others.

use jiff::civil::DateTime;

use super::{
    fields::{self, Field},
    value::{Answer, Missing},
};
use crate::{Topology, Versions};

/// The GPUs that were asked for, in one round of output.
pub struct Round<'a> {
    /// In the local time zone.
    pub time: DateTime,
    pub versions: &'a Versions,
    /// How many GPUs the machine lists, asked for or not.
    pub count: usize,
    pub gpus: Vec<Box<dyn Source + 'a>>,
}

/// One GPU. Nothing is read until it is asked for.
pub trait Source {
    fn read(&self, field: &Field) -> Answer;

    fn processes(&self) -> Result<Vec<ProcessRow>, Missing>;

    /// Those of them that compute, which can be far quicker to find.
    fn compute_processes(&self) -> Result<Vec<ProcessRow>, Missing>;

    /// The processes that were busy since the last call.
    fn process_loads(&self) -> Vec<ProcessLoad>;

    /// Each memory clock with its graphics clocks, in megahertz.
    fn clock_levels(&self) -> Result<Vec<(u32, Vec<u32>)>, Missing>;

    /// The addresses of the pages that uncorrected errors have retired.
    fn retired_pages(&self) -> Result<Vec<u64>, Missing>;

    /// How the GPU is joined to each of the machine's, by index.
    fn connections(&self) -> Vec<Connection>;

    /// The same by PCI Express alone.
    fn pci_paths(&self) -> Vec<Connection>;

    /// Whether the GPU has such access to each of the machine's, by index.
    fn peer_access(&self, access: Access) -> Vec<Result<bool, Missing>>;

    /// The nearest CPUs.
    fn cpus(&self) -> Vec<u32>;

    fn links(&self) -> Vec<LinkRow>;

    /// A field as the summary table and the monitors write it.
    fn whole(&self, name: &str) -> Result<String, Missing> {
        let field = fields::named(name).ok_or(Missing::UNSUPPORTED)?;
        Ok(field.kind.whole(&self.read(field)?))
    }

    /// A part of the identity, which every GPU has.
    fn fact(&self, name: &str) -> String {
        self.whole(name).unwrap_or_else(|missing| missing.to_string())
    }
}

/// A process as the formats list it: with its name, or why that is missing.
#[derive(Clone, Debug)]
pub struct ProcessRow {
    pub pid: u32,
    pub compute: bool,
    pub graphics: bool,
    pub name: Answer,
    /// In bytes.
    pub memory: Answer,
}

impl ProcessRow {
    pub fn kind(&self) -> &'static str {
        match (self.compute, self.graphics) {
            (true, true) => "C+G",
            (true, false) => "C",
            (false, _) => "G",
        }
    }
}

#[derive(Clone, Debug)]
pub struct ProcessLoad {
    pub pid: u32,
    /// Shader cores, memory bus, encoder, decoder, JPEG and optical flow.
    pub percent: [Option<u32>; 6],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connection {
    Itself,
    /// This many fabric links.
    Links(usize),
    Pci(Topology),
    Unknown,
}

/// A way to work on another GPU's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reads and writes, by any path.
    Memory,
    /// The same without PCI Express.
    Fabric,
    Atomics,
}

/// A fabric link.
#[derive(Clone, Debug)]
pub struct LinkRow {
    /// The bus id of the GPU that it leads to.
    pub far_end: String,
    /// In MB/s.
    pub speed: Option<u32>,
    pub generation: Option<u32>,
    pub has_atomics: bool,
}
