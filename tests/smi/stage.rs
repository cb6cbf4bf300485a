//! GPUs whose values a test sets, and a way to run a command line on them.

use std::{collections::HashMap, ffi::OsString};

use jiff::civil::DateTime;
use omnivml::{
    Settings, System,
    smi::{
        args::{self, Action, Command},
        failure::Failure,
        fields::{self, Field},
        source::{Access, Connection, LinkRow, ProcessLoad, ProcessRow, Round, Source},
        value::{Answer, Missing, Value},
    },
};

#[derive(Clone, Default)]
pub struct Gpu {
    values: HashMap<*const Field, Answer>,
    pub processes: Vec<ProcessRow>,
    pub loads: Vec<ProcessLoad>,
    pub clock_levels: Option<Vec<(u32, Vec<u32>)>>,
    pub retired_pages: Option<Vec<u64>>,
    pub connections: Vec<Connection>,
    pub links: Vec<LinkRow>,
}

impl Gpu {
    pub fn put(&mut self, field: &'static Field, reading: Answer) {
        self.values.insert(field, reading);
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.put(fields::named(name).expect(name), Ok(value.into()));
    }
}

impl Source for Gpu {
    fn read(&self, field: &Field) -> Answer {
        self.values.get(&(field as *const Field)).cloned().unwrap_or(Err(Missing::UNSUPPORTED))
    }

    fn processes(&self) -> Result<Vec<ProcessRow>, Missing> {
        Ok(self.processes.clone())
    }

    fn compute_processes(&self) -> Result<Vec<ProcessRow>, Missing> {
        Ok(self.processes.iter().filter(|process| process.compute).cloned().collect())
    }

    fn process_loads(&self) -> Vec<ProcessLoad> {
        self.loads.clone()
    }

    fn clock_levels(&self) -> Result<Vec<(u32, Vec<u32>)>, Missing> {
        self.clock_levels.clone().ok_or(Missing::UNSUPPORTED)
    }

    fn retired_pages(&self) -> Result<Vec<u64>, Missing> {
        self.retired_pages.clone().ok_or(Missing::UNSUPPORTED)
    }

    fn connections(&self) -> Vec<Connection> {
        self.connections.clone()
    }

    fn pci_paths(&self) -> Vec<Connection> {
        self.connections.clone()
    }

    /// A staged GPU has every kind of access to those that it has links to.
    fn peer_access(&self, _: Access) -> Vec<Result<bool, Missing>> {
        self.connections.iter().map(|each| Ok(matches!(each, Connection::Links(_)))).collect()
    }

    fn cpus(&self) -> Vec<u32> {
        Vec::new()
    }

    fn links(&self) -> Vec<LinkRow> {
        self.links.clone()
    }
}

/// `kind` is `C`, `G` or `C+G`.
pub fn process(pid: u32, kind: &str, name: &str, bytes: u64) -> ProcessRow {
    let (compute, graphics) = (kind.contains('C'), kind.contains('G'));
    ProcessRow { pid, compute, graphics, name: Ok(name.into()), memory: Ok(bytes.into()) }
}

pub fn parse(line: &str) -> Result<Command, Failure> {
    args::parse(&line.split_whitespace().map(OsString::from).collect::<Vec<_>>())
}

#[derive(Default)]
pub struct Stage {
    pub time: DateTime,
    pub driver: String,
    pub cuda: String,
    pub gpus: Vec<Gpu>,
}

impl Stage {
    pub fn of(gpus: Vec<Gpu>) -> Self {
        Self { gpus, ..Self::default() }
    }

    /// The first round of what a command line prints.
    pub fn show(&self, line: &str) -> String {
        let Action::Show(view) = parse(line).expect(line).action else { panic!("{line}") };
        let mut settings = Settings::default();
        for (key, value) in
            [("gpus", "8.6"), ("driver_version", &self.driver), ("cuda_version", &self.cuda)]
        {
            settings.set(key, value).unwrap();
        }
        let system = System::discover(&settings).unwrap();
        let round = Round {
            time: self.time,
            versions: system.versions(),
            count: self.gpus.len(),
            gpus: self.gpus.iter().map(|gpu| Box::new(gpu.clone()) as _).collect(),
        };
        view.header() + &view.render(&round)
    }
}
