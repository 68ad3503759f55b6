//! What a rank knows of its host, and what follows from that. It sends nothing.

pub mod advice;
pub mod clock;
pub mod diagnosis;
pub mod host_names;
#[allow(unsafe_code)]
pub mod hydra;
pub mod nearest_gpus;
pub mod ports;
pub mod probe;
