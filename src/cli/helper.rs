//! A second `omnivml` process, for work that may crash or hang, and the messages to and from it.

use std::{
    env,
    io::{self, BufRead, BufReader, Read, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::os::{child::wait_until, program};

/// Tells our lines from what a library prints.
const MARK: &str = "omnivml-message ";

#[derive(Serialize, Deserialize)]
enum Message<T> {
    Calling(String),
    Says(T),
}

/// In a helper: sends a value to the parent.
pub fn say(value: &impl Serialize) {
    send(&Message::Says(value));
}

/// In a helper: names the call that it is about to make, so that a crash or a hang can be placed.
pub fn announce(call: &str) {
    send(&Message::<()>::Calling(call.into()));
}

fn send(message: &Message<impl Serialize>) {
    let json = serde_json::to_string(message).unwrap_or_default();
    // A library may have left a line unfinished.
    let _ = io::stdout().write_all(format!("\n{MARK}{json}\n").as_bytes());
}

/// In a helper: the parent's orders, as lines of JSON. They end when the parent does, or dismisses it.
pub fn orders() -> Receiver<String> {
    lines_of(io::stdin())
}

#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("{0}, in {1}")]
    Crashed(ExitStatus, String),
    #[error("no answer after {0} s, in {1}")]
    Hung(u64, String),
}

/// It is killed when this is dropped.
pub struct Helper {
    child: Child,
    lines: Receiver<String>,
    call: String,
    /// The last line that it printed which was no message.
    pub output: Option<String>,
}

impl Helper {
    /// This program, with the hidden first argument that gives a helper its job.
    pub fn command(job: &str) -> io::Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(job).stdin(Stdio::piped());
        Ok(command)
    }

    /// Starts a helper that prints nothing to our streams, and is killed when we end.
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let child = program::spawn_tied(command.stdout(writer.try_clone()?).stderr(writer))?;
        Ok(Self::of(child, reader))
    }

    /// Starts a helper that shares our standard error, and ends by itself when its orders do.
    pub fn start_untied(mut command: Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        Ok(Self::of(command.stdout(writer).spawn()?, reader))
    }

    fn of(child: Child, pipe: io::PipeReader) -> Self {
        Self { child, lines: lines_of(pipe), call: "its start".into(), output: None }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// If the helper has gone, the next wait for it says how.
    pub fn order(&mut self, order: &impl Serialize) {
        if let (Some(stdin), Ok(json)) = (&mut self.child.stdin, serde_json::to_string(order)) {
            let _ = writeln!(stdin, "{json}");
        }
    }

    /// Ends its orders.
    pub fn dismiss(&mut self) {
        self.child.stdin = None;
    }

    /// Dismisses it, and gives it some time to end by itself.
    pub fn finish(&mut self, patience: Duration) {
        self.dismiss();
        let _ = wait_until(&mut self.child, Instant::now() + patience);
    }

    /// The next value that it says, which must come within `limit`.
    pub fn receive<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T, Trouble> {
        self.poll(limit)?.ok_or_else(|| Trouble::Hung(limit.as_secs(), self.call.clone()))
    }

    /// The next value that it says, if one comes within `wait`.
    pub fn poll<T: DeserializeOwned>(&mut self, wait: Duration) -> Result<Option<T>, Trouble> {
        const STEP: Duration = Duration::from_millis(50);
        let start = Instant::now();
        // The pipe does not close when the child dies, if a library has started processes of its own.
        let mut exit = None;
        while exit.is_some() || start.elapsed() < wait {
            let step = if exit.is_some() { STEP } else { STEP.min(wait) };
            match (self.lines.recv_timeout(step), exit) {
                (Ok(line), _) => {
                    if let Some(value) = self.take_in(line) {
                        return Ok(Some(value));
                    }
                }
                (Err(_), Some(exit)) => return Err(Trouble::Crashed(exit, self.call.clone())),
                (Err(error), None) => {
                    exit = self.child.try_wait().unwrap_or_default();
                    if exit.is_none() && error == RecvTimeoutError::Disconnected {
                        thread::sleep(step);
                    }
                }
            }
            // Those processes may also print without end.
            if let Some(exit) = exit.filter(|_| start.elapsed() > wait + STEP * 20) {
                return Err(Trouble::Crashed(exit, self.call.clone()));
            }
        }
        Ok(None)
    }

    fn take_in<T: DeserializeOwned>(&mut self, line: String) -> Option<T> {
        match line.strip_prefix(MARK).and_then(|json| serde_json::from_str(json).ok()) {
            Some(Message::Says(value)) => return Some(value),
            Some(Message::Calling(name)) => self.call = name,
            None if line.is_empty() => {}
            None => self.output = Some(line),
        }
        None
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        // A process that is stuck in a driver outlives the signal, so the wait has a limit.
        let _ = self.child.kill();
        self.finish(Duration::from_secs(1));
    }
}

/// The lines of a pipe, without control characters. A library may log without end.
fn lines_of(pipe: impl Read + Send + 'static) -> Receiver<String> {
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
