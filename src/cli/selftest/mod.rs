//! `selftest`: puts a load on each GPU, and checks that what a client reads follows it.
//!
//! Helpers do the reading (`client`) and the load (`own_load` or `job`). `watch` gathers the
//! samples into a `run`, and `judge` turns that into verdicts.

mod beside;
pub mod client;
pub mod job;
mod judge;
mod own_load;
mod run;
mod runtime;
mod text;
mod watch;

use std::{
    fs::File,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use serde::Serialize;

use super::{
    Context, Outcome,
    arguments::SelftestOptions,
    capture::{self, Snapshot},
    enumerate, hardware, load_settings, locate_tree,
    output::{as_json, check_replaceable, check_writable, print, print_styled, remark, save},
};
use crate::{Device, System, backend::Source, os::names::NVML};
use beside::Opinion;
use judge::{Check, Verdict};
use run::{Facts, Phase, Run, Sample, Sleeper};
use watch::{Step, Watch};

const FORMAT: u32 = 1;
const MANIFEST: &str = "omnivml-selftest.json";
const ARCHIVE: &str = "an archive of selftest's";

/// The fields of this and of its parts are the JSON that `docs/selftest.md` describes. It goes
/// into the archive as it is, so it holds no path, command line, pid or id of a board.
#[derive(Serialize)]
struct Report {
    version: u32,
    omnivml: &'static str,
    result: Verdict,
    gpus: Vec<GpuReport>,
}

#[derive(Serialize)]
struct GpuReport {
    index: usize,
    name: String,
    bus_id: String,
    backend: &'static str,
    result: Verdict,
    runtime: Option<String>,
    held: Option<f64>,
    checks: Vec<Check>,
    notes: Vec<String>,
    beside: Vec<Opinion>,
    samples: Vec<Sample>,
}

/// A GPU under test.
struct Subject<'a> {
    gpu: &'a Device,
    run: Run,
    report: GpuReport,
}

impl<'a> Subject<'a> {
    /// It notes whether the GPU sleeps, so it comes before any runtime is started: that wakes them all.
    fn new(gpu: &'a Device, system: &System) -> Self {
        let sleeper = Sleeper {
            delay: gpu.autosuspend_delay().unwrap_or(Duration::from_secs(5)),
            has_proof_of_idleness: gpu.has_proof_of_idleness(),
        };
        let facts = Facts {
            is_integrated: gpu.identity().is_integrated,
            siblings: gpu
                .identity()
                .shared_power
                .map_or(0, |shared| shared.parts.saturating_sub(1)),
            is_passed_through: hardware::source_of(gpu.backend()) == Some(Source::PassThrough),
            is_in_pid_namespace: !system.machine.procfs.has_host_pids(),
            sleeper: if gpu.is_asleep() { Some(sleeper) } else { None },
            ..Facts::default()
        };
        let report = GpuReport {
            index: gpu.index(),
            name: gpu.name(),
            bus_id: gpu.pci().address.to_string(),
            backend: gpu.backend(),
            result: Verdict::Skipped,
            runtime: None,
            held: None,
            checks: Vec::new(),
            notes: gpu.caveats(),
            beside: Vec::new(),
            samples: Vec::new(),
        };
        Self { gpu, run: Run { gpu: facts, ..Run::default() }, report }
    }

    fn conclude(self, ending: Step) -> GpuReport {
        let Self { run, mut report, .. } = self;
        match ending {
            Ok(()) if judge::is_used(&run) => report.checks.extend(judge::checks(&run)),
            Ok(()) => {}
            Err(check) => report.checks.insert(0, check),
        }
        let result = Verdict::overall(report.checks.iter().map(|check| check.verdict));
        GpuReport { result, held: run.held, samples: run.samples, ..report }
    }
}

struct Session<'a> {
    system: &'a System,
    /// Our C library.
    library: PathBuf,
    /// Each with its folder in the archive, if there is to be one.
    captures: Option<Vec<(String, Snapshot)>>,
}

impl Session<'_> {
    /// The results are worth having even without a capture.
    fn capture(&mut self, folder: &str) {
        let Some(captures) = &mut self.captures else { return };
        match capture::take(None) {
            Ok(capture) => captures.push((folder.into(), capture.snapshot)),
            Err(error) => remark(format_args!("the archive will lack `{folder}`: {error}")),
        }
    }

    /// Takes the capture and the other tools' figures, while the load goes on.
    fn record_under_load(&mut self, watch: &mut Watch, folder: &str) -> Step {
        self.capture(folder);
        for position in 0..watch.subjects.len() {
            let Subject { gpu, run, .. } = &watch.subjects[position];
            if judge::is_used(run) {
                let theirs = beside::opinions(self.system, gpu);
                watch.catch_up(Phase::Load)?;
                let Subject { run, report, .. } = &mut watch.subjects[position];
                let ours = run.samples.last().map(|sample| sample.figures).unwrap_or_default();
                report.beside.push(Opinion { source: "omnivml", figures: ours });
                report.beside.extend(theirs);
            }
        }
        Ok(())
    }
}

pub fn run(options: &SelftestOptions) -> Outcome<ExitCode> {
    if let Some(path) = &options.output {
        // A slip shows now, and not after the test.
        check_writable(path)?;
        check_replaceable(path, ARCHIVE, is_archive)?;
    }
    let settings = load_settings()?;
    if !settings.gpus.is_empty() || capture::manifest_in(&settings.root)?.is_some() {
        return Err("selftest needs real GPUs, not declared ones or a capture's".into());
    }
    let system = enumerate(&settings)?;
    let gpus = match &options.gpu {
        Some(id) => vec![system.by_id(id.trim()).ok_or_else(|| {
            format!("--gpu {id:?} names no single GPU; `omnivml smi -L` lists them")
        })?],
        None => system.devices().iter().collect(),
    };
    let mut subjects = Vec::from_iter(gpus.into_iter().map(|gpu| Subject::new(gpu, &system)));
    let captures = options.output.as_ref().map(|_| Vec::new());
    let mut session = Session { system: &system, library: locate_tree()?.lib.join(NVML), captures };
    session.capture("idle");

    let mut gpus = Vec::new();
    if options.command.is_empty() {
        for mut subject in subjects {
            remark(format_args!(
                "GPU {}: reading {} at rest",
                subject.report.index, subject.report.name
            ));
            let ending = own_load::test(&mut session, &mut subject);
            gpus.push(subject.conclude(ending));
        }
    } else if !subjects.is_empty() {
        remark("reading the GPUs at rest");
        let ending = job::test(&mut session, &mut subjects, &options.command);
        gpus.extend(subjects.into_iter().map(|subject| subject.conclude(ending.clone())));
    }
    let result = match Verdict::overall(gpus.iter().map(|gpu| gpu.result)) {
        Verdict::Skipped => Verdict::Inconclusive,
        result => result,
    };
    let report = Report { version: FORMAT, omnivml: env!("CARGO_PKG_VERSION"), result, gpus };

    if options.json {
        print(as_json(&report)?)?;
    } else {
        print_styled(&text::render(&report, options.output.is_some()))?;
    }
    if let (Some(path), Some(captures)) = (&options.output, &session.captures) {
        write_archive(path, &report, captures)?;
    }
    Ok(if result == Verdict::Pass { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_archive(path: &Path, report: &Report, captures: &[(String, Snapshot)]) -> Outcome {
    let manifest = Snapshot::of_file(MANIFEST, as_json(report)?.into_bytes());
    let folders = captures.iter().map(|(folder, snapshot)| (folder.as_str(), snapshot));
    let bytes = capture::archive([("", &manifest)].into_iter().chain(folders));
    save(path, &bytes.context("build", path)?, ARCHIVE, is_archive)?;
    remark(format_args!("wrote {}", path.display()));
    Ok(())
}

fn is_archive(file: File) -> bool {
    capture::archive_has(file, MANIFEST)
}
