//! `linkgauge latency` as a program of its own.

fn main() -> std::process::ExitCode {
    linkgauge_bench::program::main("latency")
}
