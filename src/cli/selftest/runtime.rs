//! Finds a CUDA or HIP that can use a GPU, and starts it in a helper.

use std::{env, io, path::PathBuf};

use super::watch::PATIENCE;
use crate::{
    Device,
    backend::support::RuntimeApi,
    cli::{
        Outcome,
        capture::without_folders,
        cuda::{
            self, Answer, CUDA, Status,
            work::{Order, Reply},
        },
        hardware,
        helper::{Helper, Trouble},
        output::remark,
        python,
    },
    gpu::Runtime,
    os::paths::{self, LIBRARY_PATH},
    system::zluda::Zluda,
};

pub struct Candidate {
    api: &'static RuntimeApi,
    library: PathBuf,
    is_in_wheel: bool,
}

/// In the order to try them. Python is asked only if the others are of no use.
pub fn candidates(gpu: &Device) -> impl Iterator<Item = Candidate> + use<> {
    let (is_hip, is_cuda) = (hardware::is_hip(gpu), gpu.identity().runtime == Runtime::Cuda);
    let vendors = move || cuda::vendors_apis().filter(move |_| is_hip);
    let installed = |api| Some(Candidate { api, library: cuda::find(api)?, is_in_wheel: false });
    let runs_on_it =
        |it: &Candidate| if Zluda::identify(&it.library).is_some() { is_hip } else { is_cuda };
    let cuda = installed(&CUDA).filter(runs_on_it);
    cuda.into_iter().chain(vendors().filter_map(installed)).chain(vendors().filter_map(in_wheel))
}

fn in_wheel(api: &'static RuntimeApi) -> Option<Candidate> {
    let mut files = Vec::new();
    for packages in python::search_path() {
        for folder in api.wheel_folders {
            let folder = packages.join(folder);
            let names = api.libraries.iter().filter(|name| !name.contains('/'));
            files.extend(names.map(|name| folder.join(name)));
        }
    }
    let library = files.into_iter().find(|file| file.is_file())?;
    Some(Candidate { api, library: paths::canonical(&library).ok()?, is_in_wheel: true })
}

pub struct Started {
    pub helper: Helper,
    pub answer: Answer,
}

impl Candidate {
    /// As it may stand in a bug report.
    pub fn name(&self) -> String {
        let place = if self.is_in_wheel { " in a Python package" } else { "" };
        format!("{} ({}{place})", self.api.name, without_folders(&self.library.to_string_lossy()))
    }

    /// The answer tells whether it has started.
    pub fn start(&self) -> io::Result<Started> {
        let mut command = cuda::command(self.api, &self.library)?;
        // NVIDIA's NVML has that order, and its CUDA another by default.
        command.env(cuda::ORDER, "PCI_BUS_ID");
        if self.is_in_wheel {
            // It loads its compiler by name, from the folder that `import torch` would have added.
            let folder = self.library.parent().map(PathBuf::from);
            let folders = folder.into_iter().chain(paths::loader_list(LIBRARY_PATH));
            command.env(LIBRARY_PATH, env::join_paths(folders).map_err(io::Error::other)?);
        }
        let mut helper = Helper::start(command)?;
        let answer = cuda::answer_of(&mut helper, PATIENCE);
        Ok(Started { helper, answer })
    }
}

impl Started {
    /// Why it is of no use, if so.
    pub fn check(&self) -> Outcome {
        let verb = match self.answer.status {
            Status::Answered if self.answer.devices.is_empty() => {
                return Err("finds no GPU; `omnivml doctor --cuda` may tell why".into());
            }
            Status::Answered => return Ok(()),
            Status::Absent | Status::Failed => "fails",
            Status::Crashed => "crashed",
            Status::Hung => "hangs",
        };
        Err(self.failure(verb, self.answer.error.as_deref().unwrap_or_default()))
    }

    pub fn carry_out(&mut self, order: &Order) -> Reply {
        self.helper.order(order);
        let reply = self.helper.receive(PATIENCE);
        self.explain(reply)
    }

    /// A reply, or the lack of one, with any failure in words that follow the runtime's name.
    pub fn explain(&self, reply: Result<Reply, Trouble>) -> Reply {
        match reply {
            Ok(reply) => reply.map_err(|error| self.failure("fails", &error)),
            Err(trouble @ Trouble::Crashed(..)) => {
                Err(self.failure("crashed", &trouble.to_string()))
            }
            Err(trouble @ Trouble::Hung(..)) => Err(self.failure("hangs", &trouble.to_string())),
        }
    }

    /// What the runtime printed may name the user's files, so it is shown but not kept.
    fn failure(&self, verb: &str, error: &str) -> String {
        if let Some(output) = &self.helper.output {
            remark(format_args!("the runtime printed: {output:.300}"));
        }
        format!("{verb} ({})", without_folders(error))
    }
}
