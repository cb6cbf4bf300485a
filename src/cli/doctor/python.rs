//! Which of Python's packages get NVML. The hook decides that, so it is the hook that is asked.

use std::{env, path::PathBuf, process::Command};

use serde::{Deserialize, Serialize};

use crate::{cli::python, os::child::output_of};

#[derive(Serialize, Deserialize)]
pub struct Python {
    pub executable: String,
    /// Whether a hook runs there, and gives anyone our library.
    #[serde(default)]
    pub hook: bool,
    /// From here on, this is what `report` in `packaging/python/_omnivml_hook` gives.
    #[serde(flatten)]
    pub status: Status,
    #[serde(skip_serializing)]
    pub has_hook: bool,
    #[serde(skip_serializing)]
    pub path: Vec<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub answers: Answers,
    pub reason: String,
    #[serde(skip_serializing)]
    pub remedy: Option<String>,
    #[serde(skip_serializing)]
    pub spares_torch: bool,
    pub pynvml: Option<Pynvml>,
    pub packages: Vec<Package>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answers {
    Everyone,
    Monitors,
    #[default]
    Nobody,
}

/// The module that `import pynvml` gives.
#[derive(Serialize, Deserialize)]
pub struct Pynvml {
    pub path: String,
    pub distribution: Option<String>,
    pub loads_nvml: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub answered: bool,
    pub reason: String,
    /// What would turn `answered` round.
    pub command: Option<String>,
}

impl Python {
    /// `finds_ours` says that Python's loader finds our library with no help from a hook.
    pub fn examine(finds_ours: bool) -> Option<Self> {
        let mut python = Self::ask(&mut Command::new(python::interpreter()))?;
        python.hook = python.status.answers != Answers::Nobody;
        if !python.has_hook {
            python.status = without_hook(finds_ours);
        }
        Some(python)
    }

    fn ask(interpreter: &mut Command) -> Option<Self> {
        const CODE: &str = "\
import json
try:
    from _omnivml_hook.report import report
    status = dict(report(), has_hook=True)
except (ImportError, SyntaxError):
    status = dict(has_hook=False)
print(json.dumps(dict(status, executable=sys.executable, path=sys.path)))";
        let output = output_of(interpreter.args(python::arguments(CODE)))?;
        serde_json::from_str(output.lines().last()?).ok()
    }
}

/// With no hook all packages fare alike. The one that `run` brings along tells which use NVML.
fn without_hook(finds_ours: bool) -> Status {
    let under_run = env::current_exe().ok().and_then(|omnivml| {
        Python::ask(Command::new(omnivml).args(["run", "--"]).arg(python::interpreter()))
    });
    let Status { pynvml, mut packages, .. } = under_run.map(|it| it.status).unwrap_or_default();
    let (answers, reason) = if finds_ours {
        (Answers::Everyone, "omnivml is on the search path")
    } else {
        (Answers::Nobody, "this release of omnivml is not installed there")
    };
    for package in &mut packages {
        let run_differs = package.answered != finds_ours;
        package.command = if run_differs { Some("omnivml run -- COMMAND".into()) } else { None };
        package.answered = finds_ours;
        package.reason = reason.into();
    }
    Status { answers, reason: reason.into(), pynvml, packages, ..Status::default() }
}
