//! The output formats. Each turns a round into text, and knows nothing of where values come from.

pub mod capture;
pub mod conf_compute;
pub mod csv;
pub mod dtd;
pub mod help;
pub mod monitor;
pub mod nvlink;
pub mod report;
pub mod table;
pub mod topology;

use super::{
    source::{ProcessRow, Round, Source},
    value::Kind,
};

/// What `--format` asks for.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub is_csv: bool,
    pub has_header: bool,
    pub has_units: bool,
}

impl Default for Format {
    fn default() -> Self {
        Self { is_csv: false, has_header: true, has_units: true }
    }
}

/// `-L`.
pub fn list(round: &Round) -> String {
    round.gpus.iter().map(|gpu| list_line(&**gpu)).collect()
}

fn list_line(gpu: &dyn Source) -> String {
    format!("GPU {}: {} (UUID: {})\n", gpu.fact("index"), gpu.fact("name"), gpu.fact("uuid"))
}

/// One field of each GPU, under its line from `-L`.
pub fn one_fact(round: &Round, label: &str, field: &str) -> String {
    let lines = |gpu: &dyn Source| format!("{}    {label}: {}\n", list_line(gpu), gpu.fact(field));
    round.gpus.iter().map(|gpu| lines(&**gpu)).collect()
}

/// `drain -q`.
pub fn drain_state(round: &Round) -> String {
    let line = |gpu: &dyn Source| {
        let (address, state) = (gpu.fact("pci.bus_id"), gpu.fact("drain_state"));
        format!("The current drain state of GPU {address} is: {state}.\n")
    };
    round.gpus.iter().map(|gpu| line(&**gpu)).collect()
}

/// `--version`.
pub fn version(round: &Round) -> String {
    let driver = &round.versions.driver;
    let lines = [
        ("NVIDIA-SMI version", driver.clone()),
        ("NVML version", driver.split('.').take(2).collect::<Vec<_>>().join(".")),
        ("DRIVER version", driver.clone()),
        ("CUDA Version", round.versions.cuda.to_string()),
    ];
    lines.map(|(label, value)| format!("{label:20}: {value}\n")).concat()
}

/// A process's name, fit to print.
fn process_name(process: &ProcessRow) -> String {
    match &process.name {
        Ok(name) => Kind::Text.whole(name),
        Err(_) => "-".into(),
    }
}

fn process_mebibytes(process: &ProcessRow) -> Option<String> {
    Some(Kind::Mebibytes.whole(process.memory.as_ref().ok()?))
}

/// Clients split at commas and know no quoting, but a real CSV reader does.
fn csv_cell(text: &str) -> String {
    text.replace(',', ";").replace('"', "'")
}

/// A cell that holds a name. Any user can name a process, and a spreadsheet runs a cell that starts
/// like a formula, unless an apostrophe comes first. In much of Europe a semicolon starts a cell.
fn csv_name(name: &str) -> String {
    // Japanese spreadsheets take the full-width signs too.
    const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let as_text = |part: &str| {
        // A dash alone stands for no name.
        let is_formula = part.trim_start().starts_with(SIGNS) && part.trim() != "-";
        if is_formula { format!("'{part}") } else { part.to_owned() }
    };
    csv_cell(name).split(';').map(as_text).collect::<Vec<_>>().join(";")
}
