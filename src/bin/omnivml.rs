//! The `omnivml` program.

// Here and not in the crate, whose other users must have nothing run at load time.
omnivml::run_before_main!(omnivml::cli::note_signals);

fn main() -> std::process::ExitCode {
    omnivml::cli::main()
}
