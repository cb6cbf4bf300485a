//! Asks the machine's real CUDA, or a vendor's counterpart of it, which devices it has.
//!
//! Starting a runtime wakes GPUs, and a broken one crashes or hangs, so a child process does it.

pub mod child;

use std::{
    collections::BTreeMap,
    env,
    io::{self, BufRead, BufReader, Read},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::{
    backend::{self, support::RuntimeApi},
    os::{names, program, search},
    system::cuda_library,
    util::visible_devices,
};
use child::Message;

pub const CUDA: RuntimeApi = RuntimeApi {
    name: "CUDA",
    libraries: &[names::CUDA],
    prefix: "cu",
    variables: &[visible_devices::VARIABLE, "CUDA_DEVICE_ORDER"],
};

/// The fields of this and of its parts are stored in captures, and in `doctor --json`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    /// `None` if there was no runtime to ask.
    pub api: Option<String>,
    pub library: Option<String>,
    pub status: Status,
    /// What went wrong, and in which call.
    pub error: Option<String>,
    /// The last line that the runtime printed, if something went wrong.
    pub output: Option<String>,
    pub cuda_version: Option<String>,
    /// Those that were set, of the variables that change a runtime's answers.
    pub variables: BTreeMap<String, String>,
    pub devices: Vec<CudaDevice>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Absent,
    Answered,
    Failed,
    Crashed,
    Hung,
}

/// What a runtime does not tell is `None`. ZLUDA v4 and v5 have no bus id.
#[derive(Clone, Serialize, Deserialize)]
pub struct CudaDevice {
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub bus_id: Option<String>,
    pub total: Option<u64>,
    pub compute_cap: Option<String>,
}

/// CUDA, then the vendors' own.
fn apis() -> impl Iterator<Item = &'static RuntimeApi> {
    let vendors = backend::ALL.iter().filter_map(|backend| backend.support.runtime.as_ref());
    [&CUDA].into_iter().chain(vendors)
}

pub fn variables() -> BTreeMap<String, String> {
    let with_value =
        |name: &&str| Some((name.to_string(), env::var_os(name)?.to_string_lossy().into_owned()));
    apis().flat_map(|api| api.variables).filter_map(with_value).collect()
}

/// The answer of the first runtime that a program started here would find.
pub fn ask(limit: Duration) -> Outcome<Answer> {
    for api in apis() {
        let mut found = api.libraries.iter().filter_map(|name| search::trace(name).library);
        let Some(library) = found.find_map(cuda_library::in_effect) else { continue };
        let library = library.display().to_string();
        let answer = run_child(api, &library, limit)
            .map_err(|error| format!("cannot start a process to ask {}: {error}", api.name))?;
        let (api, library) = (Some(api.name.into()), Some(library));
        return Ok(Answer { api, library, variables: variables(), ..answer });
    }
    Ok(Answer::default())
}

fn run_child(api: &RuntimeApi, library: &str, limit: Duration) -> io::Result<Answer> {
    let (reader, writer) = io::pipe()?;
    let mut child = program::spawn_tied(
        Command::new(env::current_exe()?)
            .args([child::ARGUMENT, api.prefix, library])
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer),
    )?;
    let answer = listen(&mut child, &lines_of(reader), limit);
    // A runtime's shutdown can hang too, and is of no interest. A process that is stuck in a
    // driver outlives the signal, so it is not waited for.
    let _ = child.kill();
    answer
}

fn listen(child: &mut Child, lines: &Receiver<String>, limit: Duration) -> io::Result<Answer> {
    const POLL: Duration = Duration::from_millis(50);
    let start = Instant::now();
    let (mut call, mut output) = ("its start".to_owned(), None);
    // The pipe does not close when the child dies, if the runtime has started processes of its own.
    let mut exit: Option<ExitStatus> = None;
    let (status, error) = loop {
        if start.elapsed() > limit {
            break (Status::Hung, format!("no answer after {} s, in {call}", limit.as_secs()));
        }
        match (lines.recv_timeout(POLL), exit) {
            (Ok(line), _) => match Message::find_in(&line) {
                Some(Message::Calling(name)) => call = name,
                Some(Message::Done(answer)) if answer.status == Status::Answered => {
                    return Ok(*answer);
                }
                Some(Message::Done(answer)) => return Ok(Answer { output, ..*answer }),
                None if line.is_empty() => {}
                None => output = Some(line),
            },
            (Err(_), Some(exit)) => break (Status::Crashed, format!("{exit}, in {call}")),
            (Err(error), None) => {
                exit = child.try_wait()?;
                if exit.is_none() && error == RecvTimeoutError::Disconnected {
                    thread::sleep(POLL);
                }
            }
        }
    };
    Ok(Answer { status, error: Some(error), output, ..Answer::default() })
}

/// The lines of a pipe, without control characters. A runtime may log without end.
fn lines_of(pipe: io::PipeReader) -> Receiver<String> {
    const LONGEST: u64 = 1 << 20;
    let (sender, receiver) = mpsc::sync_channel(16);
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        loop {
            let mut bytes = Vec::new();
            let read = pipe.by_ref().take(LONGEST).read_until(b'\n', &mut bytes);
            let line = String::from_utf8_lossy(&bytes).replace(char::is_control, " ");
            if !matches!(read, Ok(1..)) || sender.send(line.trim().to_owned()).is_err() {
                break;
            }
        }
    });
    receiver
}
