//! Every benchmark and command.

fn main() -> std::process::ExitCode {
    linkgauge::run(None)
}
