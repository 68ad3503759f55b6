//! What this rank is doing, for the message that ends a job.

use std::sync::{Mutex, PoisonError};

static DOING: Mutex<String> = Mutex::new(String::new());

/// `doing` completes "failed while ...".
pub fn begin(doing: impl Into<String>) {
    *DOING.lock().unwrap_or_else(PoisonError::into_inner) = doing.into();
}

pub fn current() -> String {
    DOING.lock().unwrap_or_else(PoisonError::into_inner).clone()
}
