//! Groups and transports on a real MPI library.
//!
//! An MPI error never returns to the caller: it ends the job with the name of the call.

#[macro_use]
mod call;
pub(crate) mod channel;
mod communicator;
mod datatype;
pub(crate) mod direct;
mod envelope;
pub mod library;
pub mod names;
mod pack;
mod persistent;
mod post;
mod request;
pub mod settings;
mod shim;
mod staged;
mod streams;
mod subgroup;
mod window;
mod world;

pub use crate::deadline::Wait;
pub use channel::{Channel, Outbox};
pub use communicator::Communicator;
pub use datatype::MpiDatatype;
pub use direct::Direct;
pub use post::{Kind, Post};
pub use request::Request;
pub use streams::Streams;
pub use subgroup::Subgroup;
pub use window::{Area, Window};
pub use world::{Startup, World};
