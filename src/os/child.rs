//! Asks another program something, and does not hang if it does.

use std::{
    io::{self, ErrorKind, Read},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use super::program::spawn_tied;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const SIZE_LIMIT: u64 = 16 << 20;

/// A program's standard output, unless it cannot be started or hangs.
pub fn output_of(command: &mut Command) -> Option<String> {
    let quiet = command.stdin(Stdio::null()).stderr(Stdio::null());
    let mut child = spawn_tied(quiet.stdout(Stdio::piped())).ok()?;
    let output = read_until(child.stdout.take()?, Instant::now() + TIME_LIMIT);
    let _ = (child.kill(), child.wait());
    output
}

/// All that a program prints, if it succeeds in time. If it fails, the error has its last line.
pub fn transcript_of(mut command: Command, limit: Duration) -> io::Result<String> {
    let deadline = Instant::now() + limit;
    let (reader, writer) = io::pipe()?;
    let mut child =
        spawn_tied(command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer))?;
    // It holds the pipe's other end, and the output has no end until that is closed.
    drop(command);
    let output = read_until(reader, deadline);
    let (Some(output), Some(status)) = (output, wait_until(&mut child, deadline)?) else {
        // A process that is stuck in a driver outlives the signal, so it is not waited for.
        let _ = child.kill();
        let message = format!("no answer after {} s", limit.as_secs());
        return Err(io::Error::new(ErrorKind::TimedOut, message));
    };
    if status.success() {
        return Ok(output);
    }
    let mut message = status.to_string();
    if let Some(line) = output.trim().lines().next_back() {
        message += ": ";
        message.extend(line.chars().filter(|letter| !letter.is_control()).take(300));
    }
    Err(io::Error::other(message))
}

fn read_until(pipe: impl Read + Send + 'static, deadline: Instant) -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = sender.send(pipe.take(SIZE_LIMIT).read_to_end(&mut bytes).map(|_| bytes));
    });
    let bytes = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    Some(String::from_utf8_lossy(&bytes.ok()?.ok()?).into_owned())
}

/// A child's exit status, if it has ended by the deadline.
pub fn wait_until(child: &mut Child, deadline: Instant) -> io::Result<Option<ExitStatus>> {
    loop {
        let status = child.try_wait()?;
        if status.is_some() || Instant::now() >= deadline {
            return Ok(status);
        }
        thread::sleep(Duration::from_millis(1));
    }
}
