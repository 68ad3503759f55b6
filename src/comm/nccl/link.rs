//! A communicator of two ranks, with its stream.

use super::library::{Nccl, NcclError, NcclResult, ncclChar, ncclComm_t, ncclUniqueId};
use crate::Direction;
use memory::c_library::c_call;
use memory::{Arena, Buffer, Gpu, MemorySource, Stream, StreamEvent, page_size};
use record::failure::{Failure, Result};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;

/// It takes half a second, unless NCCL is stuck.
const LONGEST_ABORT: Duration = Duration::from_millis(1500);

/// Only one thread uses it at a time.
pub struct Link {
    nccl: &'static Nccl,
    /// Null once it has been aborted.
    communicator: AtomicPtr<std::ffi::c_void>,
    peer: i32,
    stream: Stream,
    /// `between rank 0 on h1 and rank 1 on h2`.
    place: String,
}

/// What `Link::connect` needs to know of the pair.
pub(super) struct Meeting {
    pub id: ncclUniqueId,
    pub is_first: bool,
    pub place: String,
    pub shares_gpu: bool,
}

/// For the first byte of every link. It stays, since freeing device memory waits for all streams.
fn greetings() -> Result<Buffer> {
    static BUFFER: OnceLock<Result<Buffer>> = OnceLock::new();
    BUFFER
        .get_or_init(|| Ok(Arena::new(MemorySource::DEVICE, page_size())?.buffer().clone()))
        .clone()
}

impl Link {
    /// It can block for good, so it needs a thread of its own.
    pub(super) fn connect(meeting: Meeting, is_given_up: &AtomicBool) -> Result<Self> {
        let Meeting { id, is_first, place, shares_gpu } = meeting;
        Gpu::needed()?.enter_thread()?;
        let (nccl, stream, greetings) = (Nccl::get()?, Stream::new()?, greetings()?);
        let refusal = |error: NcclError| match shares_gpu && error.is_misuse() {
            true => failure!(
                "NCCL refuses to connect {}, which have the same GPU ({}); give each rank a GPU of its \
                 own, or, to send through the network for a test, an NCCL_HOSTID of its own",
                place.trim_start_matches("between "),
                error.text
            ),
            false => error.at(&place),
        };
        let communicator = nccl.join(id, i32::from(!is_first), 2).map_err(refusal)?.into();
        let link = Self { nccl, communicator, peer: is_first.into(), stream, place };
        // NCCL makes each direction's connections at its first use, and blocks meanwhile.
        link.start_group()?;
        let posted =
            [(Direction::Send, 0), (Direction::Receive, 256)].map(|(direction, offset)| {
                // SAFETY: the buffer is never freed.
                unsafe { link.post(direction, greetings.address_of(offset, 1), 1) }
            });
        link.end_group()?;
        posted.into_iter().collect::<Result<()>>()?;
        while !link.is_idle()? && !is_given_up.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_millis(1));
        }
        Ok(link)
    }

    fn named<T>(&self, result: NcclResult<T>) -> Result<T> {
        result.map_err(|error| error.at(&self.place))
    }

    fn live(&self) -> Result<ncclComm_t> {
        let communicator = self.communicator.load(Ordering::Relaxed);
        let aborted = || -> Failure {
            failure!(NoProgress, "NCCL has given up {}; check that path", self.place)
        };
        Some(communicator).filter(|own| !own.is_null()).ok_or_else(aborted)
    }

    pub(super) fn is_live(&self) -> bool {
        self.live().is_ok()
    }

    pub(super) fn start_group(&self) -> Result<()> {
        // SAFETY: the call takes no arguments.
        self.named(unsafe { c_call!(self.nccl, ncclGroupStart()) })
    }

    pub(super) fn end_group(&self) -> Result<()> {
        // SAFETY: the call takes no arguments.
        self.named(unsafe { c_call!(self.nccl, ncclGroupEnd()) })
    }

    /// # Safety
    /// The device memory must have that room, and stay until the link is idle.
    pub(super) unsafe fn post(
        &self,
        direction: Direction,
        at: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        let Self { nccl, peer, .. } = *self;
        let (at, comm, stream) = (at.cast(), self.live()?, self.stream.handle());
        // SAFETY: the caller's promise, and the communicator is live.
        self.named(unsafe {
            match direction {
                Direction::Send => c_call!(nccl, ncclSend(at, bytes, ncclChar, peer, comm, stream)),
                Direction::Receive => {
                    c_call!(nccl, ncclRecv(at, bytes, ncclChar, peer, comm, stream))
                }
            }
        })
    }

    /// Starts one transfer. The link's transfers end in order.
    pub(crate) fn start(
        &self,
        direction: Direction,
        buffer: &Buffer,
        bytes: usize,
    ) -> Result<Transfer> {
        let transfer = Transfer { end: StreamEvent::new()?, pending: Some(buffer.clone()) };
        // SAFETY: the transfer keeps the buffer.
        unsafe { self.post(direction, buffer.address_of(0, bytes), bytes) }?;
        transfer.end.record(&self.stream).map(|()| transfer)
    }

    /// Whether its network threads have met an error.
    /// A broken connection leaves the stream busy for good, and shows only here.
    pub(crate) fn health(&self) -> Result<()> {
        let (communicator, mut state) = (self.live()?, 0);
        // SAFETY: it is live, and the pointer is to a local.
        self.named(unsafe { c_call!(self.nccl, ncclCommGetAsyncError(communicator, &mut state)) })?;
        self.named(self.nccl.checked("a transfer", Some(state)))
    }

    pub(super) fn is_idle(&self) -> Result<bool> {
        let is_idle = self.stream.is_idle()?;
        self.health().map(|()| is_idle)
    }

    /// Ends its kernels, which would otherwise hold up every call that waits for the whole GPU.
    pub(super) fn abort_all<'a>(links: impl IntoIterator<Item = &'a Self>) {
        let (running, all_ended) = mpsc::channel::<()>();
        for link in links.into_iter().filter(|link| link.is_live()) {
            let communicator = link.communicator.swap(null_mut(), Ordering::Relaxed) as usize;
            let (nccl, running) = (link.nccl, running.clone());
            thread::spawn(move || {
                let _ = Gpu::needed().and_then(Gpu::enter_thread);
                // SAFETY: the link no longer has it.
                unsafe { nccl.abort(communicator as ncclComm_t) };
                drop(running);
            });
        }
        drop(running);
        let _ = all_ended.recv_timeout(LONGEST_ABORT);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        Self::abort_all([&*self]);
    }
}

/// Abandons its buffer if it is dropped before it has ended.
pub(crate) struct Transfer {
    end: StreamEvent,
    pending: Option<Buffer>,
}

impl Transfer {
    pub fn has_ended(&mut self) -> Result<bool> {
        let has_ended = self.end.has_passed()?;
        self.pending.take_if(|_| has_ended);
        Ok(has_ended)
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        self.pending.iter().for_each(Buffer::abandon);
    }
}
