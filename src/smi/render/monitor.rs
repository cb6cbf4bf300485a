//! `dmon` and `pmon`: a line for each GPU or process, every round.

use super::{Format, csv_cell, csv_name, process_mebibytes, process_name};
use crate::smi::source::{ProcessLoad, ProcessRow, Round, Source};

/// A column's title and unit, and for `dmon` its field. One without a field is always `-`.
type Column = (&'static str, &'static str, &'static str);
/// The columns that one letter of `-s` selects.
pub type Group = (char, &'static [Column]);

const LOAD: &[Column] = &[
    ("sm", "%", "utilization.gpu"),
    ("mem", "%", "utilization.memory"),
    ("enc", "%", "utilization.encoder"),
    ("dec", "%", "utilization.decoder"),
    ("jpg", "%", "utilization.jpeg"),
    ("ofa", "%", "utilization.ofa"),
];

#[rustfmt::skip]
const GPU_GROUPS: &[Group] = &[
    ('p', &[
        ("pwr", "W", "power.draw"),
        ("gtemp", "C", "temperature.gpu"),
        ("mtemp", "C", "temperature.memory"),
    ]),
    ('u', LOAD),
    ('c', &[("mclk", "MHz", "clocks.mem"), ("pclk", "MHz", "clocks.gr")]),
    ('v', &[("pviol", "%", ""), ("tviol", "bool", "clocks_event_reasons.sw_thermal_slowdown")]),
    ('m', &[
        ("fb", "MB", "memory.used"),
        ("bar1", "MB", "bar1.used"),
        ("ccpm", "MB", "protected_memory.used"),
    ]),
    ('e', &[
        ("sbecc", "errs", "ecc.errors.corrected.volatile.total"),
        ("dbecc", "errs", "ecc.errors.uncorrected.volatile.total"),
        ("pci", "errs", "pcie.replays"),
    ]),
    ('t', &[("rxpci", "MB/s", "pcie.rx"), ("txpci", "MB/s", "pcie.tx")]),
];

const PROCESS_GROUPS: &[Group] = &[('u', LOAD), ('m', &[("fb", "MB", ""), ("ccpm", "MB", "")])];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Gpus,
    Processes,
}

impl Subject {
    pub fn groups(self) -> &'static [Group] {
        if self == Self::Gpus { GPU_GROUPS } else { PROCESS_GROUPS }
    }
}

#[derive(Clone, Debug)]
pub struct Monitor {
    pub subject: Subject,
    pub groups: Vec<Group>,
    pub has_date: bool,
    pub has_time: bool,
    pub format: Format,
}

/// The cells of one line.
struct Line<'a> {
    date: &'a str,
    time: &'a str,
    gpu: &'a str,
    /// The pid, the type and the command.
    process: [&'a str; 3],
    cells: Vec<String>,
}

impl Monitor {
    pub fn header(&self) -> String {
        let titles = Line {
            date: "Date",
            time: "Time",
            gpu: "gpu",
            // The titles stand one place to the right of their figures.
            process: ["        pid", "  type", "command "],
            cells: self.columns().map(|column| column.0.into()).collect(),
        };
        let units = Line {
            date: "YYYYMMDD",
            time: "HH:MM:SS",
            gpu: "Idx",
            process: ["          #", "   C/G", "name "],
            cells: self.columns().map(|column| column.1.into()).collect(),
        };
        let mut text = String::new();
        for (line, is_wanted) in [(titles, self.format.has_header), (units, self.format.has_units)]
        {
            if is_wanted {
                let line = self.write(line);
                text += &format!("#{}", line.strip_prefix(' ').unwrap_or(&line));
            }
        }
        text
    }

    pub fn rows(&self, round: &Round) -> String {
        let date = round.time.strftime("%Y%m%d").to_string();
        let time = round.time.strftime("%H:%M:%S").to_string();
        let mut text = String::new();
        for gpu in &round.gpus {
            let index = gpu.fact("index");
            let mut add = |[pid, kind, command]: [&str; 3], cells| {
                let process = [pid, kind, &format!("{command:15.15}")];
                text += &self.write(Line { date: &date, time: &time, gpu: &index, process, cells });
            };
            if self.subject == Subject::Gpus {
                add([""; 3], self.gpu_cells(&**gpu));
                continue;
            }
            let processes = gpu.processes().unwrap_or_default();
            if processes.is_empty() {
                add(["-"; 3], self.columns().map(|_| "-".into()).collect());
            }
            let wants_loads = self.groups.iter().any(|group| group.0 == 'u');
            let loads = if wants_loads { gpu.process_loads() } else { Vec::new() };
            for process in processes {
                let name = process_name(&process);
                let command = name.rsplit('/').find(|part| !part.is_empty()).unwrap_or("-");
                let cells = self.process_cells(&**gpu, &process, &loads);
                add([&process.pid.to_string(), process.kind(), command], cells);
            }
        }
        text
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.groups.iter().flat_map(|group| group.1)
    }

    fn gpu_cells(&self, gpu: &dyn Source) -> Vec<String> {
        self.columns().map(|column| gpu.whole(column.2).unwrap_or("-".into())).collect()
    }

    fn process_cells(
        &self,
        gpu: &dyn Source,
        process: &ProcessRow,
        loads: &[ProcessLoad],
    ) -> Vec<String> {
        let load = loads.iter().find(|load| load.pid == process.pid);
        let shares = load.map_or([None; 6], |load| load.percent);
        let cells = self.groups.iter().flat_map(|group| match group.0 {
            'u' => shares.map(|share| share.map(|percent| percent.to_string())).to_vec(),
            // Where the GPU has no protected memory in use, no process has any.
            _ => vec![
                process_mebibytes(process),
                gpu.whole("protected_memory.used").ok().filter(|used| used == "0"),
            ],
        });
        cells.map(|cell| cell.unwrap_or("-".into())).collect()
    }

    fn write(&self, line: Line) -> String {
        if self.format.is_csv { self.write_csv(line) } else { self.write_columns(line) }
    }

    fn write_csv(&self, line: Line) -> String {
        let mut cells = Vec::new();
        if self.has_date {
            cells.push(line.date);
        }
        if self.has_time {
            cells.push(line.time);
        }
        cells.push(line.gpu);
        let figures = line.cells.iter().map(String::as_str);
        let [pid, kind, command] = line.process;
        let command = csv_name(command);
        match self.subject {
            Subject::Gpus => cells.extend(figures),
            Subject::Processes => {
                cells.extend([pid, kind].into_iter().chain(figures).chain([&*command]))
            }
        }
        cells.iter().map(|cell| csv_cell(cell.trim())).collect::<Vec<_>>().join(", ") + "\n"
    }

    fn write_columns(&self, line: Line) -> String {
        let mut stamps = String::new();
        if self.has_date {
            stamps += &format!(" {:11}", line.date);
        }
        if self.has_time {
            stamps += &format!(" {:11}", line.time);
        }
        let cells: String = line.cells.iter().map(|cell| format!(" {cell:>6}")).collect();
        let (gpu, [pid, kind, command]) = (line.gpu, line.process);
        match self.subject {
            Subject::Gpus => format!("{stamps}{gpu:>5}{cells} \n"),
            Subject::Processes => {
                format!("{stamps}{gpu:>5} {pid:>10} {kind:>5}{cells}    {command}\n")
            }
        }
    }
}
