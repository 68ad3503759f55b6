//! The real programs under a real launcher.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod causes_on_testbed;
mod check;
mod cpu_quota;
mod data;
mod dead_pairs_on_testbed;
mod drop_in;
mod examples;
mod fabric_on_testbed;
mod family;
mod findings;
mod gate_on_testbed;
mod hangs;
mod load;
mod memory;
mod nccl;
mod nearest_gpu;
mod noncontiguous;
mod other_launcher;
mod outcome;
mod output;
mod overlap;
mod rails;
mod rocm;
mod sampling;
mod saving;
mod scan;
mod simulated_gpu;
mod slurm;
mod testbed;
mod traffic;
mod tune;
mod watch;
mod watch_on_testbed;
