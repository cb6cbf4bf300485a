//! The `omnivml` program: turns the library and `nvidia-smi` on, and explains what they see.

mod activation;
mod arguments;
mod build;
mod capture;
mod cdi;
mod cuda;
mod doctor;
mod files;
mod hardware;
mod helper;
mod manual;
mod output;
mod python;
mod readings;
mod selftest;
mod shell;
mod tree;
mod zluda_folder;

use std::{
    ffi::OsString,
    fmt::Display,
    io,
    path::Path,
    process::{self, ExitCode},
};

use clap::{CommandFactory, Parser};

pub use crate::os::program::note_signals;
use crate::{
    Settings, System, backend,
    os::{names::SMI, program},
};
use activation::Activation;
use arguments::{Arguments, Command, ZludaCommand};
use output::print;

/// A failure is one line that names its cause.
type Outcome<T = ()> = Result<T, String>;

trait Context<T> {
    /// Words a failure as "cannot `action` `path`: why".
    fn context(self, action: &str, path: &Path) -> Outcome<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &str, path: &Path) -> Outcome<T> {
        self.map_err(|error| format!("cannot {action} {}: {error}", path.display()))
    }
}

fn fail(message: impl Display, status: u8) -> ExitCode {
    output::remark(message);
    ExitCode::from(status)
}

/// Becomes `command`. It returns only on failure, with the statuses that `env` and shells use.
fn exec(command: &mut process::Command) -> ExitCode {
    let error = program::exec(command);
    let status = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
    fail(format_args!("cannot run {}: {error}", command.get_program().display()), status)
}

/// `nvidia-smi` holds the core itself, so it needs none of `run`'s variables.
fn smi(arguments: &[OsString]) -> ExitCode {
    match locate_tree() {
        Ok(tree) => exec(process::Command::new(tree.bin.join(SMI)).args(arguments)),
        Err(message) => fail(message, 125),
    }
}

fn locate_tree() -> Outcome<tree::Tree> {
    tree::Tree::locate().map_err(|error| error.to_string())
}

fn load_settings() -> Outcome<Settings> {
    Settings::load().map_err(|error| error.to_string())
}

fn enumerate(settings: &Settings) -> Outcome<System> {
    // Looking at a machine must not change it.
    let mut settings = settings.clone();
    settings.may_wake = false;
    System::enumerate(&settings).map_err(|error| format!("cannot look for GPUs: {error}"))
}

fn catalogue() -> String {
    let row = |[key, capability, memory, name]: [&str; 4]| {
        format!("{key:<22} {capability:>10} {memory:>10}  {name}\n")
    };
    let models = backend::all_models().into_iter().map(|model| {
        let memory = format!("{} MiB", model.memory.0 >> 20);
        row([&model.key, &model.capability.to_string(), &memory, &model.name])
    });
    row(["MODEL", "CAPABILITY", "MEMORY", "NAME"]) + &models.collect::<String>()
}

pub fn main() -> ExitCode {
    // These are no commands for people, so they stay out of the help and the completions.
    let words = Vec::from_iter(std::env::args_os());
    if let [_, only] = &words[..]
        && only == build::targets::ARGUMENT
    {
        return build::targets::print_own().map_or_else(|why| fail(why, 1), |()| ExitCode::SUCCESS);
    }
    if let [_, first, prefix, library] = &words[..]
        && first == cuda::child::ARGUMENT
    {
        return cuda::child::main(&prefix.to_string_lossy(), Path::new(library));
    }
    if let [_, first, library, indices] = &words[..]
        && first == selftest::client::ARGUMENT
    {
        return selftest::client::main(Path::new(library), &indices.to_string_lossy());
    }
    if let [_, first, program, arguments @ ..] = &words[..]
        && first == selftest::job::ARGUMENT
    {
        return selftest::job::supervise(program, arguments);
    }
    let outcome = match Arguments::parse().command {
        Command::Run { options, command } => return activation::run(&options, &command),
        Command::Env { options, shell } => {
            Activation::new(&options).and_then(|activation| print(activation.script(shell)?))
        }
        Command::Smi { arguments } => return smi(&arguments),
        Command::Enable { names } => return python::switch("enable", &names),
        Command::Disable { names } => return python::switch("disable", &names),
        Command::Zluda(ZludaCommand::Install { dir }) => zluda_folder::install(&dir),
        Command::Zluda(ZludaCommand::Uninstall { dir }) => zluda_folder::uninstall(&dir),
        Command::Doctor { json, cuda } => {
            return doctor::run(json, cuda.time_limit()).unwrap_or_else(|why| fail(why, 1));
        }
        Command::Selftest(options) => {
            return selftest::run(&options).unwrap_or_else(|why| fail(why, 1));
        }
        Command::Capture { file, cuda } => capture::write(&file, cuda.time_limit()),
        Command::Cdi { kind, output } => cdi::write(&kind, output.as_deref()),
        Command::Gpus => print(catalogue()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "omnivml", &mut script);
            print(script)
        }
        Command::Man => manual::page().map_err(|error| error.to_string()).and_then(print),
    };
    outcome.map_or_else(|message| fail(message, 1), |()| ExitCode::SUCCESS)
}
