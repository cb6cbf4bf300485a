//! What a back end gives the `omnivml` program: advice for `doctor`, privacy for `capture`, and a
//! runtime for `selftest`.

use super::Request;
use crate::{
    gpu::{Identity, Result},
    machine::Machine,
};

/// Files for a capture, each with its path from the root.
pub type Files = Vec<(String, Vec<u8>)>;

pub struct Support {
    /// Findings about its GPUs, given all that were found.
    pub findings: fn(&Machine, &Request, &[&Identity]) -> Vec<Finding>,
    /// The vendor's counterpart of CUDA, which `doctor --cuda` asks where there is no CUDA.
    pub runtime: Option<RuntimeApi>,
    /// Given a file's name and contents, what a capture may hold of it, if it is one of this back
    /// end's with something private. Files that are named as serial numbers or UUIDs need no rule.
    pub redact_file: fn(&str, &str, &mut Aliases) -> Option<String>,
    /// The stand-in, in the same spelling, for a UUID that the runtime makes from those files.
    pub redact_uuid: fn(&str, &mut Aliases) -> Option<String>,
    /// The folders, from the root and outside the kernel's, whose tables it reads on any machine.
    pub table_folders: &'static [&'static str],
    /// What it learns from calls and not from files, made fit to publish.
    pub record: fn(&Machine) -> Result<Files>,
}

impl Support {
    pub const NONE: Self = Self {
        findings: |_, _, _| Vec::new(),
        runtime: None,
        redact_file: |_, _, _| None,
        redact_uuid: |_, _| None,
        table_folders: &[],
        record: |_| Ok(Vec::new()),
    };
}

/// A library with the device queries of CUDA's driver API.
pub struct RuntimeApi {
    pub name: &'static str,
    /// The names or paths to load it by, in order, on any system.
    pub libraries: &'static [&'static str],
    /// Where Python's packages bring it along, from `site-packages`.
    pub wheel_folders: &'static [&'static str],
    /// What stands for `cu` in `cuDeviceGetName`.
    pub prefix: &'static str,
    /// The variables that change its answers, besides `CUDA_VISIBLE_DEVICES`.
    pub variables: &'static [&'static str],
    /// The vendor's programs whose figures `selftest` shows beside ours.
    pub monitors: &'static [Monitor],
}

/// A program that prints a GPU's readings as JSON.
pub struct Monitor {
    pub name: &'static str,
    /// Where it is installed, if it is not on `PATH`.
    pub folder: &'static str,
    /// `{}` stands for the GPU's address.
    pub arguments: &'static [&'static str],
    /// If it prints an object for each GPU, the key in those that has the address.
    pub address_key: Option<&'static str>,
    /// The keys that its releases have had for the percent, the MHz, the watts and the used memory.
    /// Each may lie at any depth, and `a/b` is `b` within `a`.
    pub keys: [&'static [&'static str]; 4],
    /// The bytes in its unit of memory.
    pub memory_unit: u64,
}

#[cfg_attr(feature = "cli", derive(serde::Serialize))]
pub struct Finding {
    pub severity: Severity,
    pub id: &'static str,
    pub message: String,
    pub remedy: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Severity {
    /// Programs will fail, or get wrong answers.
    Problem,
    /// Some programs may.
    Warning,
}

impl Severity {
    pub fn finding(self, id: &'static str, message: String, remedy: impl Into<String>) -> Finding {
        Finding { severity: self, id, message, remedy: remedy.into() }
    }

    pub fn problem_if(is_problem: bool) -> Self {
        if is_problem { Self::Problem } else { Self::Warning }
    }
}

/// Stand-ins for identifiers. They are numbered in the order met, so nothing of the true ones is
/// left, while equal ones stay equal and different ones different.
#[derive(Default)]
pub struct Aliases {
    ids: Vec<u64>,
    serials: Vec<String>,
}

impl Aliases {
    /// Zero means that there is none. Others are spread out, as people name GPUs by a prefix.
    pub fn id(&mut self, id: u64) -> u64 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        if id == 0 { 0 } else { ordinal(&mut self.ids, id).wrapping_mul(ODD) }
    }

    pub fn serial(&mut self, serial: &str) -> String {
        format!("{:013}", ordinal(&mut self.serials, serial.into()))
    }
}

fn ordinal<T: PartialEq>(known: &mut Vec<T>, value: T) -> u64 {
    let position = known.iter().position(|other| *other == value).unwrap_or(known.len());
    if position == known.len() {
        known.push(value);
    }
    position as u64 + 1
}
