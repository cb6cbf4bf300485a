//! The command line. Its comments are the help, the completions and the man page.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueHint};

use super::shell::Shell;

/// Turn NVML and nvidia-smi on for any GPU
///
/// omnivml gives programs that were written for NVIDIA's management library and nvidia-smi the readings of the GPUs that this machine has. Neither is on a search path until you ask: for one command with `run`, for a shell with `env`, for a Python package with `enable`, for a ZLUDA folder with `zluda install`.
#[derive(Parser)]
#[command(
    name = "omnivml",
    version,
    after_help = "\
Examples:
  omnivml smi
  omnivml run -- nvitop
  omnivml run --zluda ~/zluda -- python train.py
  omnivml run --gpus h100 --build -- cargo build
  eval \"$(omnivml env)\"
  omnivml doctor
  omnivml selftest"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a command with the library and nvidia-smi turned on
    ///
    /// The command takes omnivml's place, so its exit status and signals are its own. If it cannot be started, the status is 127 (not found), 126 (not executable) or 125 (a bad option or setting).
    #[command(after_help = "\
Examples:
  omnivml run -- nvitop
  omnivml run --zluda ~/zluda -- python train.py
  omnivml run --gpus rtx4090 -- nvidia-smi -L
  omnivml run --gpus all --build -- pip wheel .")]
    Run {
        #[command(flatten)]
        options: Options,
        /// The command and its arguments
        #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
        command: Vec<OsString>,
    },

    /// Print the variables that `run` sets, for a shell to evaluate
    #[command(after_help = "\
Examples:
  eval \"$(omnivml env --zluda ~/zluda)\"    # sh, bash, zsh
  omnivml env | source                     # fish
  omnivml env | Invoke-Expression          # PowerShell on Windows
  for /f \"delims=\" %l in ('omnivml env --shell cmd') do @%l")]
    Env {
        #[command(flatten)]
        options: Options,
        /// The shell that will read the lines
        #[arg(long, default_value = crate::os::shell::USUAL)]
        shell: Shell,
    },

    /// Run nvidia-smi
    ///
    /// Every argument is nvidia-smi's, --help too, and so is the exit status.
    #[command(
        disable_help_flag = true,
        after_help = "\
Examples:
  omnivml smi --query-gpu=name,power.draw --format=csv"
    )]
    Smi {
        /// The arguments of nvidia-smi
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },

    /// Give NVML to more of this Python environment, or show what has it
    ///
    /// Where no CUDA can use the GPU, the Python package answers only your own code and known monitors. This adds to them until you disable it. With no name, it shows what is enabled.
    #[command(after_help = "\
Examples:
  omnivml enable my-monitor
  omnivml enable nvidia-smi")]
    Enable {
        /// A package, `all` for every package, or `nvidia-smi` to put that on the environment's PATH
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },

    /// Take back what `enable` did, or keep NVML from a Python package
    #[command(after_help = "\
Examples:
  omnivml disable all nvidia-smi")]
    Disable {
        /// A package, `all` for every package, or `nvidia-smi`
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
    },

    /// Put the library into a ZLUDA folder, or take it out
    #[command(subcommand)]
    Zluda(ZludaCommand),

    /// Explain what programs would see here, and what is wrong
    ///
    /// Shows which NVML a program would load, which Python packages get it, the ZLUDA release, every GPU and why it is or is not listed, the files behind each reading, and each problem with its remedy. The exit status is 1 if there is a problem.
    #[command(after_help = "\
Examples:
  omnivml doctor --json
  omnivml run --zluda ~/zluda -- omnivml doctor --cuda")]
    Doctor {
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        cuda: CudaOptions,
    },

    /// Put a load on each GPU, and check that the readings follow it
    ///
    /// The machine's own CUDA or HIP holds a known amount of memory and keeps the GPU busy, for under a minute. No setting is changed. The exit status is 0 if all checks pass, and 1 if one fails or is inconclusive, or there is no GPU.
    #[command(after_help = "\
Examples:
  omnivml selftest --output selftest.tar.gz
  omnivml run --zluda ~/zluda -- omnivml selftest
  omnivml selftest --gpu 1 -- llama-bench -m model.gguf")]
    Selftest(SelftestOptions),

    /// Record this machine's GPUs for a bug report
    ///
    /// Writes the files that omnivml reads here to an archive, which OMNIVML_ROOT replays once it is unpacked. Serial numbers, unique ids and the names of processes are replaced. No sleeping GPU is woken, except by --cuda.
    #[command(after_help = "\
Examples:
  omnivml capture gpus.tar.gz
  mkdir replay && tar -xf gpus.tar.gz -C replay
  OMNIVML_ROOT=replay omnivml doctor")]
    Capture {
        /// The archive to write
        #[arg(value_name = "FILE.tar.gz", value_hint = ValueHint::FilePath)]
        file: PathBuf,
        #[command(flatten)]
        cuda: CudaOptions,
    },

    /// Write a Container Device Interface spec for Docker, Podman and Kubernetes
    ///
    /// A container that asks for one of its devices gets that GPU's device nodes, the library and nvidia-smi. Devices are named by number, by UUID, and `all`.
    #[command(after_help = "\
Examples:
  sudo mkdir -p /etc/cdi
  sudo omnivml cdi --output /etc/cdi/omnivml.json
  podman run --device omnivml/gpu=all debian nvidia-smi")]
    Cdi {
        /// What the devices' names start with
        #[arg(long, value_name = "VENDOR/CLASS", default_value = "omnivml/gpu")]
        #[arg(value_parser = super::cdi::parse_kind)]
        kind: String,
        /// Write to this file in place of standard output
        #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
        output: Option<PathBuf>,
    },

    /// List the models that --gpus and OMNIVML_GPUS can declare
    #[command(after_help = "\
Examples:
  omnivml gpus | grep -i a100")]
    Gpus,

    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  source <(omnivml completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },

    /// Print the man page
    #[command(after_help = "\
Examples:
  omnivml man | man -l -")]
    Man,
}

#[derive(Args)]
pub struct Options {
    /// Use the ZLUDA release in this folder as CUDA
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub zluda: Option<PathBuf>,
    /// Declare GPUs in place of the machine's, such as h100:8, rtx4090,a100 or sm_90; `all` is one of each generation that nvcc can build for
    #[arg(long, value_name = "SPEC")]
    pub gpus: Option<String>,
    /// Make CUDA builds target the listed GPUs
    ///
    /// Sets the variables that PyTorch, CMake, candle, conda and others read, unless you have. On Linux, where there is no CUDA driver, also offers a libcuda.so.1 that answers `nvcc -arch=native` and runs no code.
    #[arg(long)]
    pub build: bool,
}

#[derive(Args)]
pub struct SelftestOptions {
    /// Test only the GPU with this index, UUID or bus id
    #[arg(long, value_name = "ID")]
    pub gpu: Option<String>,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
    /// Also write an archive for a bug report, with the results and captures at idle and under load
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Your own job, to be the load. It is ended, with all that it has started, once the readings are taken
    #[arg(last = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct CudaOptions {
    /// Also ask the real CUDA, or else HIP, which GPUs it has. This wakes them
    #[arg(long)]
    cuda: bool,
    /// How long to wait for its answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "cuda")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

impl CudaOptions {
    /// `None` if the runtime is not to be asked.
    pub fn time_limit(&self) -> Option<Duration> {
        if self.cuda { Some(Duration::from_secs(self.timeout)) } else { None }
    }
}

#[derive(Subcommand)]
pub enum ZludaCommand {
    /// Make a ZLUDA folder's NVML a copy of omnivml's
    ///
    /// ZLUDA's zluda_ld, or its launcher on Windows, sends every load of NVML to its own folder, whatever the search path says. The folder keeps working if omnivml is moved or removed. Run this again after upgrading omnivml or ZLUDA.
    #[command(after_help = "\
Examples:
  omnivml zluda install ~/zluda")]
    Install {
        /// The folder that holds ZLUDA's libcuda.so or nvcuda.dll
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
    },
    /// Put a ZLUDA folder back as it was
    #[command(after_help = "\
Examples:
  omnivml zluda uninstall ~/zluda")]
    Uninstall {
        /// The folder that was given to `zluda install`
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
    },
}
