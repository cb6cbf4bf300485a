//! Tests GPUs under the user's own job.
//!
//! A supervisor starts the job, and ends it with all its descendants when its orders end. They do
//! however we end, so not even SIGKILL leaves the job running.

use std::{
    ffi::{OsStr, OsString},
    io,
    process::{Command, ExitCode, Stdio},
    sync::mpsc::RecvTimeoutError,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::{
    Session, Subject,
    judge::{self, Check, Verdict},
    run::Phase,
    watch::{MOMENT, Step, Watch},
};
use crate::{
    cli::{
        Outcome,
        helper::{self, Helper},
        output::remark,
    },
    os::program::Family,
};

/// The first argument of the supervisor. The command follows.
pub const ARGUMENT: &str = "--supervise";
/// How long a job may take to begin its work on a GPU.
const LONGEST_START: Duration = Duration::from_secs(25);

#[derive(Serialize, Deserialize)]
enum News {
    Pids(Vec<u32>),
    Ended(Outcome),
}

pub fn supervise(program: &OsStr, arguments: &[OsString]) -> ExitCode {
    let mut command = Command::new(program);
    // Standard output is the report's.
    command.args(arguments).stdin(Stdio::null()).stdout(io::stderr());
    let (family, mut job) = match Family::start(&mut command) {
        Ok(started) => started,
        Err(error) => {
            helper::say(&News::Ended(Err(format!("the command cannot be started: {error}"))));
            return ExitCode::FAILURE;
        }
    };
    let orders = helper::orders();
    while orders.recv_timeout(Duration::from_millis(400)) != Err(RecvTimeoutError::Disconnected) {
        if let Ok(Some(status)) = job.try_wait() {
            let failure = format!("the command failed ({status})");
            helper::say(&News::Ended(if status.success() { Ok(()) } else { Err(failure) }));
            break;
        }
        helper::say(&News::Pids(family.members()));
    }
    family.end();
    ExitCode::SUCCESS
}

fn no_load(why: impl ToString) -> Check {
    Verdict::Inconclusive.of("command", why.to_string())
}

struct Job {
    supervisor: Helper,
    has_ended: bool,
}

impl Job {
    fn start(words: &[OsString]) -> io::Result<Self> {
        let mut command = Helper::command(ARGUMENT)?;
        command.args(words);
        Ok(Self { supervisor: Helper::start_untied(command)?, has_ended: false })
    }

    /// Whether it is still running. The runs learn of its new processes.
    fn goes_on(&mut self, watch: &mut Watch) -> Step<bool> {
        while !self.has_ended {
            match self.supervisor.poll(MOMENT).map_err(no_load)? {
                None => break,
                Some(News::Pids(pids)) => {
                    for Subject { run, .. } in watch.subjects.iter_mut() {
                        run.pids.retain(|pid| !pids.contains(pid));
                        run.pids.extend(&pids);
                    }
                }
                Some(News::Ended(outcome)) => {
                    self.has_ended = true;
                    outcome.map_err(no_load)?;
                }
            }
        }
        Ok(!self.has_ended)
    }
}

impl Drop for Job {
    /// The supervisor must not be killed before it has cleared up.
    fn drop(&mut self) {
        self.supervisor.finish(Duration::from_secs(30));
    }
}

pub(super) fn test(session: &mut Session, subjects: &mut [Subject], command: &[OsString]) -> Step {
    let mut watch = Watch::start(&session.library, subjects)?;
    remark(format_args!(
        "starting {}; it will be ended after a few seconds of work on a GPU",
        command[0].display()
    ));
    let mut job = Job::start(command).map_err(no_load)?;
    let deadline = Instant::now() + LONGEST_START;
    while job.goes_on(&mut watch)?
        && Instant::now() < deadline
        && !watch.runs().any(judge::is_working)
    {
        watch.take(Phase::Load, 1)?;
    }
    if watch.runs().any(judge::is_working) {
        watch.under_load(|watch| job.goes_on(watch))?;
    }
    if job.goes_on(&mut watch)? {
        session.record_under_load(&mut watch, "load")?;
        remark("ending the command");
    }
    let detail = if job.goes_on(&mut watch)? {
        "the command ran until we ended it"
    } else {
        "the command ran to its end"
    };
    drop(job);

    for Subject { run, report, .. } in watch.subjects.iter_mut() {
        report.checks.push(if judge::is_used(run) {
            Verdict::Pass.of("command", detail)
        } else if judge::was_in_use(run) {
            Verdict::Skipped.of("command", format!("{detail}, but this GPU was busy already"))
        } else {
            Verdict::Skipped.of("command", format!("{detail}, and was not seen to use this GPU"))
        });
    }
    remark("waiting for the GPUs to rest");
    watch.after_load()
}
