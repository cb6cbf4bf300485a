//! Models of Linux's GPU drivers: what each sysfs file says and does as time passes, and the true
//! load, energy and limits behind the files.
//!
//! They are written from the drivers' source, and know nothing of omnivml. Each rule names its
//! kernel file; it holds in Linux 6.12 and 7.2 unless it says otherwise. What firmware and silicon
//! do is in no source, and is assumed in [`hardware`] and [`boards`].
//!
//! A [`Machine`] lays out a real folder. Its links and fixed files are read as they are; a live
//! file is empty there, and is read with [`Machine::read`].

mod amdgpu;
pub mod boards;
pub mod hardware;
mod machine;
mod nvgpu;
mod pci;
mod radeon;
mod runtime_pm;
mod tree;
mod xe;

use std::io;

pub use boards::{Board, Model};
use hardware::Job;
pub use hardware::{Api, Controls, FanCurve, Hardware, Megahertz};
pub use machine::Machine;
use tree::Tree;

/// The version of Linux. nvgpu is NVIDIA's own module, and the same under both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    V6_12,
    V7_2,
}

/// A driver that is bound to one GPU.
trait Driver: Send {
    /// Makes the GPU's files.
    fn probe(&mut self, gpu: &mut Hardware, tree: &mut Tree);

    /// Reads the live file that `probe` called `name`.
    fn show(&mut self, gpu: &mut Hardware, name: &str) -> io::Result<Vec<u8>>;

    /// Reads the fdinfo of a job's descriptor. Older drivers add nothing to it.
    fn fdinfo(&self, _gpu: &mut Hardware, _job: &Job) -> String {
        "pos:\t0\n".to_owned()
    }

    /// Writes a live file.
    fn store(&mut self, _gpu: &mut Hardware, _name: &str, _text: &str) -> io::Result<()> {
        fail(libc::EACCES)
    }

    /// What a sleep does to the GPU's settings, by the time that it has woken.
    fn after_sleep(&mut self, _gpu: &mut Hardware) {}

    /// The same for a reset.
    fn after_reset(&mut self, _gpu: &mut Hardware) {}

    /// The node under `/dev` that a job opens.
    fn node(&self, gpu: &Hardware) -> String {
        format!("dri/renderD{}", gpu.render_minor())
    }
}

fn fail<T>(errno: i32) -> io::Result<T> {
    Err(io::Error::from_raw_os_error(errno))
}

fn line(value: impl std::fmt::Display) -> io::Result<Vec<u8>> {
    Ok(format!("{value}\n").into_bytes())
}

fn number<T: std::str::FromStr>(text: &str) -> io::Result<T> {
    text.trim_end().parse().or_else(|_| fail(libc::EINVAL))
}
