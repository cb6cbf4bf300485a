//! Tracing to standard error, which is silent unless `OMNIVML_LOG` asks for it.

use std::{
    fmt, mem,
    sync::atomic::{AtomicU8, Ordering},
};

use super::{ForkLocal, background};
use crate::os::process;

/// What is printed to standard error. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Nothing.
    #[default]
    Off,
    /// Faults that were worked around.
    Warn,
    /// Each GPU that is found.
    Debug,
    /// Each call of the C interface, and its result.
    Trace,
}

static LEVEL: AtomicU8 = AtomicU8::new(Level::Off as u8);

/// Lines from our workers, which do not have the host's standard error.
static HELD: ForkLocal<Vec<String>> = ForkLocal::new();
const MOST_HELD: usize = 100;

pub fn set_level(level: Level) {
    LEVEL.store(level as u8, Ordering::Relaxed);
}

pub fn enabled(level: Level) -> bool {
    LEVEL.load(Ordering::Relaxed) >= level as u8
}

/// Prints one line, whatever the level.
pub fn print(message: fmt::Arguments<'_>) {
    let message = message.to_string().replace(char::is_control, " ");
    let line = format!("omnivml: {message}\n");
    if !background::is_in_worker() {
        return process::write_stderr(&line);
    }
    let mut held = HELD.lock();
    if held.len() < MOST_HELD {
        held.push(line);
    }
}

/// Prints the lines that workers have left.
pub fn print_held() {
    let lines = mem::take(&mut *HELD.lock());
    for line in lines {
        process::write_stderr(&line);
    }
}

/// Prints one line if the level (`Warn`, `Debug` or `Trace`) is on.
#[macro_export]
#[doc(hidden)]
macro_rules! log {
    ($level:ident, $($message:tt)*) => {
        if $crate::internal::log::enabled($crate::internal::log::Level::$level) {
            $crate::internal::log::print(format_args!($($message)*));
        }
    };
}
pub(crate) use crate::log;
