//! Every benchmark and command.

fn main() -> std::process::ExitCode {
    cli::main()
}
