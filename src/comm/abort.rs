//! Ending the whole job from one rank.

pub use crate::ending::claim_the_end;

use crate::foreign::symbol;
use crate::{activity, ending};
use host::probe::launcher;
use mpi::ffi::{self, MPI_Comm};
use record::failure::{Failure, Status, let_output_pass, tell};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

/// This process's rank and host: the launcher's word for it until MPI has started.
static IDENTITY: Mutex<(usize, String)> = Mutex::new((0, String::new()));
static LAST_WORDS: OnceLock<LastWords> = OnceLock::new();

type LastWords = Box<dyn Fn(&Failure) + Send + Sync>;

pub fn identify(rank: usize, host: String) {
    *IDENTITY.lock().unwrap_or_else(PoisonError::into_inner) = (rank, host);
}

fn identity() -> (usize, String) {
    IDENTITY.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// "rank 1 on h2".
pub fn who() -> String {
    let (rank, host) = identity();
    format!("rank {rank} on {host}")
}

/// From now on a panic ends the job, and `last_words` runs before any abort.
pub fn arm(last_words: impl Fn(&Failure) + Send + Sync + 'static) {
    LAST_WORDS.get_or_init(|| Box::new(last_words));
    // Unwinding would free buffers that MPI still uses, and then wait for the other ranks.
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.to_string().replace('\n', " ").replace("panicked at ", "");
        job(&failure!(
            InternalFault,
            "{} met a fault in linkgauge ({cause}); please report it",
            who()
        ));
    }));
}

/// How long this rank holds back a message that other ranks may have too. The job is over before
/// their turn comes, so it is printed once.
pub fn message_delay() -> Duration {
    Duration::from_secs(identity().0.checked_ilog2().map_or(0, |level| 2 * (u64::from(level) + 1)))
}

/// For a failure in the midst of traffic, where the other ranks cannot be told.
pub trait OrAbort<T> {
    fn or_abort(self) -> T;
}

impl<T> OrAbort<T> for Result<T, Failure> {
    fn or_abort(self) -> T {
        self.unwrap_or_else(|failure| job(&failure))
    }
}

pub fn job(failure: &Failure) -> ! {
    wait_for_turn();
    now(failure)
}

pub(super) fn wait_for_turn() {
    activity::set_patience(activity::Patience::Endless);
    thread::sleep(message_delay());
}

pub fn now(failure: &Failure) -> ! {
    announce(failure);
    end(failure.status())
}

pub(super) fn announce(failure: &Failure) {
    say_and_save(failure, Failure::print);
}

/// For the effect of an error that the launcher or another rank reports.
pub(super) fn remark(failure: &Failure) {
    say_and_save(failure, |own| tell(&format!("# {}", own.message)));
}

fn say_and_save(failure: &Failure, say: fn(&Failure)) {
    if !ending::try_claim() {
        // Another thread is already at it.
        thread::sleep(Duration::from_secs(10));
    } else {
        say(failure);
        LAST_WORDS.get().inspect(|last_words| last_words(failure));
    }
}

struct Handle(MPI_Comm);

// SAFETY: MPI handles belong to no thread.
unsafe impl Send for Handle {}

/// The job's communicator while MPI runs, for whichever thread has to abort.
static RUNNING: Mutex<Option<Handle>> = Mutex::new(None);

pub(crate) fn set_running(comm: Option<MPI_Comm>) {
    *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = comm.map(Handle);
}

/// Says whether MPI was running, if it returns at all.
fn abort_if_running(status: Status) -> bool {
    let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(Handle(comm)) = *running else { return false };
    // SAFETY: MPI cannot be finalised while the lock is held, and the call takes no pointers.
    unsafe { ffi::MPI_Abort(comm, status as i32) };
    true
}

/// Ends every rank with this status, and prints nothing.
pub fn end(status: Status) -> ! {
    let_output_pass();
    // A library that is stuck can be stuck in the calls below too.
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(3));
        leave(status)
    });
    if !abort_if_running(status) {
        host::hydra::abort(status);
        if status == Status::Measured {
            sign_off();
        }
    }
    leave(status)
}

/// For rank 0. Where srun kills a job at its first bad status, it reports that signal instead.
pub fn outlive_the_others(status: Status) {
    if status != Status::Measured && launcher::is_srun() {
        thread::sleep(Duration::from_secs(1));
    }
}

/// Tells a PMIx launcher that this rank is done. Otherwise it takes status 0 for a failure.
fn sign_off() {
    type Finalize = extern "C" fn(*const u8, usize) -> i32;
    // SAFETY: PMIx declares the function with these types.
    if let Some(finalize) = unsafe { symbol::<Finalize>(Some(c"libpmix.so.2"), c"PMIx_Finalize") } {
        // It counts its users, and fails once there are none.
        (0..8).take_while(|_| finalize(std::ptr::null(), 0) == 0).count();
    }
}

/// Exits at once: the handlers that a library registers for exit may wait for its peers.
pub fn leave(status: Status) -> ! {
    // SAFETY: _exit has no preconditions.
    unsafe { libc::_exit(status as i32) }
}
