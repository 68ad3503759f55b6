//! Agreeing on a link with a peer over MPI, and keeping the latest ones for another time.

use super::library::{Nccl, ncclUniqueId};
use super::link::{Link, Meeting};
use crate::group::Group;
use crate::mpi::channel::Channel;
use crate::{abort, activity};
use host::probe;
use memory::Gpu;
use record::failure::{Failure, Result};
use serde::{Serialize, de::DeserializeOwned};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// Each holds memory on the GPU, and two threads.
const MOST_KEPT: usize = 8;

/// The other end of a link.
pub struct Peer<'a> {
    /// No other traffic between the two may have its tag.
    pub channel: Channel<'a>,
    pub host: &'a str,
    /// By then NCCL must have connected.
    pub deadline: Instant,
}

#[derive(Default)]
pub struct Links {
    /// The oldest first, each with its peer, and its id as both ends know it.
    kept: VecDeque<(usize, Vec<u8>, Arc<Link>)>,
    /// Those that are not handed out again.
    reserved: Vec<Arc<Link>>,
}

impl Links {
    /// Both ends must call this. It is quick if both still have their last link.
    pub fn connect(&mut self, peer: &Peer) -> Result<Arc<Link>> {
        let rank = peer.channel.peer;
        let known = self
            .kept
            .iter()
            .position(|own| own.0 == rank)
            .and_then(|place| self.kept.remove(place));
        let known = known.filter(|own| own.2.health().is_ok());
        let theirs = peer.exchange(&known.as_ref().map(|own| own.1.clone()))?;
        let (id, link) = match known.filter(|own| Some(&own.1) == theirs.as_ref()) {
            Some((_, id, link)) => (id, link),
            None => {
                self.kept.drain(..(self.kept.len() + 1).saturating_sub(MOST_KEPT));
                peer.new_link()?
            }
        };
        self.kept.push_back((rank, id, link.clone()));
        Ok(link)
    }

    /// Both ends must call this. The link is a new one, for the caller alone.
    pub fn reserve(&mut self, peer: &Peer) -> Result<Arc<Link>> {
        let link = peer.new_link()?.1;
        self.reserved.push(link.clone());
        Ok(link)
    }
}

impl Drop for Links {
    fn drop(&mut self) {
        Link::abort_all(
            self.kept.iter().map(|own| &*own.2).chain(self.reserved.iter().map(|own| &**own)),
        );
    }
}

impl Peer<'_> {
    fn is_first(&self) -> bool {
        self.channel.communicator.rank() < self.channel.peer
    }

    fn place(&self) -> String {
        let mut ends = [abort::who(), format!("rank {} on {}", self.channel.peer, self.host)];
        ends.rotate_left(usize::from(!self.is_first()));
        format!("between {}", ends.join(" and "))
    }

    fn unanswered(&self) -> Failure {
        failure!(
            NoProgress,
            "NCCL did not connect in time {}; check that path and its firewall, and that \
             NCCL_SOCKET_IFNAME names an interface that both share",
            self.place()
        )
    }

    fn exchange<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<T> {
        let channel = &self.channel;
        let theirs = match self.is_first() {
            true => channel.send(own).and_then(|()| channel.receive()),
            false => channel.receive().and_then(|theirs| channel.send(own).map(|()| theirs)),
        };
        theirs.map_err(|_| {
            failure!(
                NoProgress,
                "MPI got no answer {}, so NCCL was not tried; check the path that MPI takes",
                self.place()
            )
        })
    }

    fn new_link(&self) -> Result<(Vec<u8>, Arc<Link>)> {
        let (is_first, place) = (self.is_first(), self.place());
        let nccl = Nccl::get()?;
        let new_id = || nccl.new_id().map(|id| id.0.to_vec()).map_err(|error| error.at(&place));
        let gpu = Gpu::needed()?.identity.key(&probe::host_name());
        let own = (is_first.then(new_id), gpu, nccl.version.clone());
        let theirs = self.exchange(&own)?;
        if own.2 != theirs.2 {
            let [first, second] = if is_first { [own.2, theirs.2] } else { [theirs.2, own.2] };
            fail!("the versions differ {place}: {first} and {second}; load the same on every host");
        }
        let shares_gpu = own.1 == theirs.1;
        let bytes = own.0.or(theirs.0).expect("one end is the first")?;
        let id = ncclUniqueId(bytes[..].try_into().expect("an id has one length"));
        Ok((bytes, self.meet(Meeting { id, is_first, place, shares_gpu })?.into()))
    }

    /// Each end tells the other how it fared, so that one does not wait for a peer that has failed.
    fn meet(&self, meeting: Meeting) -> Result<Link> {
        let (is_given_up, (sender, outcomes)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let flag = is_given_up.clone();
        // A link that comes too late is dropped there.
        std::thread::spawn(move || _ = sender.send(Link::connect(meeting, &flag)));
        let mut theirs: Option<Result<()>> = None;
        let own = loop {
            theirs = theirs.or_else(|| self.channel.poll());
            match (outcomes.recv_timeout(Duration::from_millis(1)), &theirs) {
                (Ok(own), _) => break own,
                (_, Some(Err(failure))) => break Err(failure.clone()),
                _ if Instant::now() > self.deadline => break Err(self.unanswered()),
                _ => activity::beat(),
            }
        };
        is_given_up.store(true, Ordering::Relaxed);
        let told = self.channel.send(&own.as_ref().map(drop));
        let theirs = told.and_then(|()| theirs.map_or_else(|| self.channel.receive(), Ok));
        let link = own?;
        theirs.map_err(|_| self.unanswered())?.map(|()| link)
    }
}
