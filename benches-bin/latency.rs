//! `linkgauge latency` as a program of its own.

fn main() -> std::process::ExitCode {
    linkgauge::run(Some("latency"))
}
