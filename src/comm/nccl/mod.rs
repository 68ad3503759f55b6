//! NCCL, or AMD's RCCL, as the carrier of device buffers. MPI only starts the job and steers it.
//!
//! Each pair of ranks has a communicator of its own, so that a dead link holds up no other pair.

mod library;
pub(crate) mod link;
mod links;
pub(crate) mod transport;

pub use library::{Nccl, prepare_environment};
pub use link::Link;
pub use links::{Links, Peer};
