//! The user's Python environment, and `enable` and `disable`, which its copy of the wheel carries out.

use std::{
    env::{self, consts::EXE_EXTENSION},
    path::{self, PathBuf},
    process::{Command, ExitCode},
};

use super::{exec, tree};
use crate::os::{child::output_of, names::PYTHON};

/// The Python whose `omnivml` was called by its path, or else the one on `PATH`.
pub fn interpreter() -> PathBuf {
    beside_us().unwrap_or(PYTHON.into())
}

fn beside_us() -> Option<PathBuf> {
    // Links are not followed: uv's and pipx's lead to a cache, or to an environment for us alone.
    let called = PathBuf::from(env::args_os().next()?);
    let scripts = path::absolute(called.parent()?).ok()?;
    let prefix = scripts.parent()?;
    tree::python_packages(prefix).next()?;
    // On Windows, only a virtual environment has Python among its scripts.
    let pythons = [scripts.join(PYTHON), prefix.join(PYTHON)];
    pythons.into_iter().map(|name| name.with_extension(EXE_EXTENSION)).find(|file| file.is_file())
}

/// Python's arguments to run `code`, with none of the working folder's files in reach of `import`.
pub fn arguments(code: &str) -> [String; 3] {
    let code = format!("import sys\nsys.path = [folder for folder in sys.path if folder]\n{code}");
    ["-B".into(), "-c".into(), code]
}

/// The folders that its packages are in.
pub fn search_path() -> Vec<PathBuf> {
    const CODE: &str = "import json\nprint(json.dumps(sys.path))";
    let output = output_of(Command::new(interpreter()).args(arguments(CODE))).unwrap_or_default();
    output.lines().last().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default()
}

/// `verb` is `enable` or `disable`.
pub fn switch(verb: &str, names: &[String]) -> ExitCode {
    const CODE: &str = "\
try:
    from omnivml._switch import main
except ImportError:
    sys.exit('omnivml: %s lacks the omnivml package of this release; install it there, '
             'or start the program with `omnivml run --`' % sys.executable)
main()";
    exec(Command::new(interpreter()).args(arguments(CODE)).arg(verb).args(names))
}
