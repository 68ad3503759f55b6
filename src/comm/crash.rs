//! Says where a rank was when a fatal signal, or an exit inside the library, ended it.
//!
//! A handler may do almost nothing, so it wakes a thread that was started for this, and waits.

use crate::foreign::blank;
use crate::{abort, activity, diagnosis, ending};
use host::diagnosis::Symptom;
use memory::Buffer;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::io::{PipeWriter, Read, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

const FATAL: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
];
/// In place of a signal's number.
const EXIT: c_int = 0;
/// The reporter may need a lock that the crashed thread holds. This outlasts any rank's turn.
const LONGEST_WAIT: Duration = Duration::from_secs(45);

struct Reporter {
    wake: PipeWriter,
    /// A forked child has the handlers, but not the thread.
    process: u32,
}

static REPORTER: OnceLock<Option<Reporter>> = OnceLock::new();
static EARLIER_HANDLERS: Mutex<BTreeMap<c_int, libc::sigaction>> = Mutex::new(BTreeMap::new());
static DEVICE_MEMORY: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());
static FAULT_ADDRESS: AtomicUsize = AtomicUsize::new(0);
static REPORTED: AtomicBool = AtomicBool::new(false);
static BEFORE_GIVING_UP: OnceLock<Explanation> = OnceLock::new();
/// The reporter is waiting on purpose.
static IS_EXPLAINING: AtomicBool = AtomicBool::new(false);

type Explanation = Box<dyn Fn() -> Option<String> + Send + Sync>;

/// Whatever handled a signal before still gets it afterwards, for a library's own backtrace.
pub fn catch_signals() {
    catch(&FATAL.map(|known| known.0));
}

/// A launcher sends SIGTERM to the other ranks when one has died, and a scheduler at the time limit.
pub fn catching_termination<T>(work: impl FnOnce() -> T) -> T {
    catch(&[libc::SIGTERM]);
    let outcome = work();
    // It is also how a job with a bad verdict ends.
    let earlier =
        EARLIER_HANDLERS.lock().unwrap_or_else(PoisonError::into_inner).remove(&libc::SIGTERM);
    if let Some(earlier) = earlier {
        // SAFETY: the kernel gave out this very action.
        unsafe { libc::sigaction(libc::SIGTERM, &earlier, std::ptr::null_mut()) };
    }
    outcome
}

fn catch(signals: &[c_int]) {
    REPORTER.get_or_init(start_reporter);
    let mut earlier_handlers = EARLIER_HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut ours, mut earlier): (libc::sigaction, libc::sigaction) = (blank(), blank());
    ours.sa_sigaction = on_signal as *const () as usize;
    ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
    for &signal in signals {
        // SAFETY: `on_signal` has the signature for SA_SIGINFO.
        unsafe { libc::sigaction(signal, &ours, &mut earlier) };
        if earlier.sa_sigaction != ours.sa_sigaction {
            earlier_handlers.insert(signal, earlier);
        }
    }
}

/// Call once.
pub fn catch_exit() {
    // SAFETY: the function lives as long as the process.
    unsafe { libc::atexit(on_exit) };
}

/// For a job that expects dead links. When the library aborts or fails, `explain` may take its time,
/// and gives the link's part of the message if one is the cause.
pub fn before_giving_up(explain: impl Fn() -> Option<String> + Send + Sync + 'static) {
    BEFORE_GIVING_UP.get_or_init(|| Box::new(explain));
}

pub(super) fn end_if_given_up(what_happened: &str) {
    let Some(explain) = BEFORE_GIVING_UP.get() else { return };
    IS_EXPLAINING.store(true, Ordering::SeqCst);
    activity::set_patience(activity::Patience::Endless);
    if let Some(cause) = explain() {
        // Not every launcher ends a job when one rank dies, and the others would blame this host.
        abort::now(&failure!(NoProgress, "{what_happened} after {cause}"));
    }
    IS_EXPLAINING.store(false, Ordering::SeqCst);
}

/// A fault at one of these addresses has a known cause.
pub fn note_device_memory(buffer: &Buffer) {
    let start = buffer.start() as usize;
    DEVICE_MEMORY
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .push(start..start + buffer.length());
}

extern "C" fn on_exit() {
    have_it_reported(EXIT);
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `info`, and a handler may call signal and raise.
    unsafe {
        let is_fault = (*info).si_code > 0 && signal != libc::SIGTERM;
        if is_fault {
            FAULT_ADDRESS.store((*info).si_addr() as usize, Ordering::SeqCst);
        }
        if !have_it_reported(signal) {
            libc::signal(signal, libc::SIG_DFL);
        }
        // A fault comes again by itself.
        if !is_fault {
            libc::raise(signal);
        }
    }
}

/// Only writes and sleeps. Says whether the earlier handlers are back in place.
fn have_it_reported(signal: c_int) -> bool {
    let Some(Some(reporter)) = REPORTER.get() else { return false };
    let is_expected = signal == EXIT && ending::has_begun();
    if is_expected
        || reporter.process != std::process::id()
        || REPORTED.load(Ordering::SeqCst)
        || (&reporter.wake).write_all(&[signal as u8]).is_err()
    {
        return false;
    }
    let pause = Duration::from_millis(10);
    (0..LONGEST_WAIT.div_duration_f64(pause) as u32).any(|_| {
        std::thread::sleep(pause);
        while IS_EXPLAINING.load(Ordering::SeqCst) {
            std::thread::sleep(pause);
        }
        REPORTED.load(Ordering::SeqCst)
    })
}

fn start_reporter() -> Option<Reporter> {
    let (mut woken, wake) = std::io::pipe().ok()?;
    std::thread::spawn(move || {
        let mut signal = [0];
        if woken.read_exact(&mut signal).is_ok() && !ending::has_begun() {
            report(signal[0].into());
        }
        let earlier_handlers = EARLIER_HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
        for (&signal, earlier) in earlier_handlers.iter() {
            // SAFETY: the kernel gave out this very action.
            unsafe { libc::sigaction(signal, earlier, std::ptr::null_mut()) };
        }
        REPORTED.store(true, Ordering::SeqCst);
    });
    Some(Reporter { wake, process: std::process::id() })
}

fn report(signal: c_int) {
    let (who, doing) = (abort::who(), activity::current().doing);
    if signal == libc::SIGTERM {
        return abort::remark(&failure!(
            Unfinished,
            "{who} was told to end, as when another rank has died or the job's time is over; see \
             what the launcher has printed"
        ));
    }
    if signal == libc::SIGABRT {
        end_if_given_up(&format!("the MPI library aborted {who}"));
    }
    let name = FATAL.iter().find(|known| known.0 == signal);
    let cause = name.map_or("an exit inside the MPI library", |known| known.1);
    let address = FAULT_ADDRESS.load(Ordering::SeqCst);
    let device_memory = DEVICE_MEMORY.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let is_on_device = device_memory.iter().any(|range| range.contains(&address));
    let fix = if is_on_device {
        "MPI took a device buffer for host memory and crashed, so its GPU transport is missing or \
         switched off: add cuda_copy and cuda_ipc (for AMD, rocm_copy and rocm_ipc) to UCX_TLS, or \
         turn on the library's GPU support"
            .into()
    } else {
        let symptom = if signal == libc::SIGBUS { Symptom::BusError } else { Symptom::Crash };
        diagnosis::of(symptom).unwrap_or(
            "see what the MPI library has printed, and try another of its transports".into(),
        )
    };
    let failure = failure!(Crashed, "{who} was ended by {cause} while {doing}; {fix}");
    abort::wait_for_turn();
    abort::announce(&failure);
    // The library's own status might be that of success.
    if signal == EXIT {
        abort::end(failure.status());
    }
    record::failure::let_output_pass();
    // A known cause needs no backtrace.
    if is_on_device {
        host::hydra::abort(failure.status());
        abort::leave(failure.status());
    }
}
