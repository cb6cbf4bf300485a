//! `doctor`: what a program started here would get, and what stands in its way.

mod checks;
mod compare;
mod gpus;
mod hook;
mod nvidia;
mod probe;
mod python;
mod text;
mod variables;

use std::{env, path::PathBuf, process::ExitCode, time::Duration};

use serde::Serialize;

use super::{
    Outcome, capture,
    cuda::{self, Answer},
    enumerate,
    output::{as_json, print, print_styled},
};
use crate::{
    Settings,
    backend::support::{Finding, Severity},
    os::{names, search},
    system::{cuda_library, settings::KEYS, zluda::Zluda},
};
use compare::Comparison;
use python::Python;

const FORMAT: u32 = 1;

/// The fields of this and of its parts are the JSON that `docs/troubleshooting.md` describes.
#[derive(Serialize)]
struct Report {
    version: u32,
    omnivml: &'static str,
    root: String,
    config_file: Option<String>,
    library: Option<probe::Library>,
    python: Option<Python>,
    zluda: Option<ZludaReport>,
    cuda_version: String,
    driver_version: String,
    gpus: Vec<gpus::Gpu>,
    /// What the real runtime says, if it was asked.
    cuda: Option<Answer>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct ZludaReport {
    folder: String,
    release: &'static str,
}

/// With a time limit for it, the real CUDA is asked too.
pub fn run(json: bool, cuda_limit: Option<Duration>) -> Outcome<ExitCode> {
    let report = examine(cuda_limit)?;
    if json {
        print(as_json(&report)?)?;
    } else {
        print_styled(&text::render(&report))?;
    }
    let is_well = report.findings.iter().all(|finding| finding.severity != Severity::Problem);
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn examine(cuda_limit: Option<Duration>) -> Outcome<Report> {
    let mut findings = variables::typos();
    let settings = Settings::load().unwrap_or_else(|error| {
        let remedy = "Correct it or remove it. Until then nvmlInit fails.";
        findings.push(Severity::Problem.finding("bad-setting", error.to_string(), remedy));
        usable_settings()
    });
    let system = enumerate(&settings)?;
    let (library, cuda) = (probe::nvml(), search::trace(names::CUDA));
    let driver = cuda.library.clone().and_then(cuda_library::in_effect);
    // Before CUDA is loaded, the library does not see a ZLUDA that is only in a default folder.
    let zluda = system.zluda.clone().or_else(|| Zluda::identify(driver.as_ref()?));

    let is_on = library.as_ref().is_some_and(probe::Library::is_ours);
    let python = Python::examine(is_on && search::SERVES_PYTHON);
    // With no GPU to show, it would not help to turn anything on.
    if let Some(no_gpu) = checks::no_gpu(&system, &settings) {
        findings.push(no_gpu);
    } else {
        findings.extend(checks::activation(library.as_ref(), python.as_ref(), zluda.as_ref()));
        if let Some(python) = &python {
            let has_cuda = driver.is_some();
            let cuda_has_all = hook::cuda_has_all(&system, &settings, has_cuda, zluda.is_some());
            findings.extend(hook::findings(python, is_on, cuda_has_all));
        }
    }
    if cuda.library.is_some() && driver.is_none() {
        findings.push(checks::query_only());
    }
    findings.extend(checks::failed_to_wake(&system));
    findings.extend(nvidia::library(&system, &settings));
    findings.extend(checks::permissions(&system));
    findings.extend(checks::of_backends(&system, &settings, zluda.as_ref()));
    if let Some(zluda) = &zluda {
        findings.extend(checks::zluda_needs(&cuda.missing));
        findings.extend(checks::stale_copy(zluda));
        findings.extend(variables::capability(&system, zluda));
    }
    // The runtime wakes the GPUs, so they are read first.
    let gpus = gpus::describe(&system, &settings);
    let mut answer = None;
    if let Some(limit) = cuda_limit {
        // This machine's CUDA has nothing to do with a capture's GPUs.
        let stored = capture::manifest_in(&settings.root)?;
        let is_stored = stored.is_some();
        let answer = answer.insert(match stored {
            Some(manifest) => manifest.cuda.unwrap_or_default(),
            None => cuda::ask(limit)?,
        });
        let comparison = Comparison { system: &system, settings: &settings, answer, is_stored };
        findings.extend(comparison.findings());
    }
    findings.sort_by_key(|finding| finding.severity);

    let shown = |path: &PathBuf| path.display().to_string();
    Ok(Report {
        version: FORMAT,
        omnivml: env!("CARGO_PKG_VERSION"),
        root: shown(&settings.root),
        config_file: settings.file.as_ref().map(shown),
        library,
        python,
        zluda: zluda
            .map(|it| ZludaReport { folder: shown(&it.folder), release: it.release.name() }),
        cuda_version: system.versions().cuda.to_string(),
        driver_version: system.versions().driver.clone(),
        gpus,
        cuda: answer,
        findings,
    })
}

/// The variables that can be understood, so that one bad setting does not hide all else.
fn usable_settings() -> Settings {
    let mut settings = Settings::default();
    for key in &KEYS {
        let _ = settings.set(key.name, &env::var(key.variable).unwrap_or_default());
    }
    settings
}
