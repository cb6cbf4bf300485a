//! Runs a command, then prints the energy that each GPU used meanwhile.
//!
//! `cargo run --example measure -- python train.py`

use std::{env, error, process::Command};

use omnivml::{Settings, System};

fn main() -> Result<(), Box<dyn error::Error>> {
    let mut command = env::args_os().skip(1);
    let program = command.next().ok_or("usage: measure COMMAND [ARGUMENT...]")?;

    // A device stays usable without its `System`.
    let gpus = System::discover(&Settings::load()?)?.devices().to_vec();
    // On a GPU without an energy counter, this first call starts the sampling of its power.
    let before: Vec<_> = gpus.iter().map(|gpu| gpu.energy()).collect();

    let status = Command::new(program).args(command).status()?;

    for (gpu, before) in gpus.iter().zip(before) {
        match (before, gpu.energy()) {
            (Ok(before), Ok(after)) => println!("GPU {}: {}", gpu.index(), after.since(before)),
            (Err(error), _) | (_, Err(error)) => println!("GPU {}: {error}", gpu.index()),
        }
    }
    std::process::exit(status.code().unwrap_or(1));
}
