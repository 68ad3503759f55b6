//! One rank's turn to receive: a few pings, and then a stream that ends in time.

use comm::Rank;
use comm::mpi::Streams;
use diagnosis::watch::Reading;
use record::statistics::median;

const PING_BYTES: u64 = 8;
/// The first only wakes the partner.
const PINGS: usize = 6;
/// Of the stream's time.
const PING_SHARE: f64 = 0.1;
const WINDOW: usize = 3;

pub struct Turn {
    peer: Rank,
    size: u64,
    began_s: f64,
    stop_s: f64,
    ping_asked_s: Option<f64>,
    round_trips: Vec<f64>,
    stream_began_s: Option<f64>,
    messages: u32,
    last_arrival_s: f64,
}

impl Turn {
    pub fn new(peer: Rank, size: u64, now_s: f64, stop_s: f64) -> Self {
        Self {
            peer,
            size,
            began_s: now_s,
            stop_s,
            ping_asked_s: None,
            round_trips: Vec::new(),
            stream_began_s: None,
            messages: 0,
            last_arrival_s: now_s,
        }
    }

    pub fn arrived(&mut self, from: Rank, bytes: u64, now_s: f64) {
        if from == self.peer && bytes == PING_BYTES {
            self.round_trips.extend(self.ping_asked_s.take().map(|asked_s| now_s - asked_s));
        } else if from == self.peer && self.stream_began_s.is_some() {
            self.messages += 1;
            self.last_arrival_s = now_s;
        }
    }

    /// Asks for whatever is next.
    pub fn go_on(&mut self, streams: &mut Streams, now_s: f64) {
        let awaited = streams.awaited_from(self.peer);
        let Some(began_s) = self.stream_began_s else {
            let is_pinging = self.round_trips.len() < PINGS
                && now_s < self.began_s + PING_SHARE * (self.stop_s - self.began_s);
            if awaited == 0 && is_pinging {
                self.ping_asked_s = Some(now_s);
                streams.ask(self.peer, PING_BYTES);
            } else if !is_pinging && awaited <= usize::from(self.ping_asked_s.is_some()) {
                self.stream_began_s = Some(now_s);
                self.go_on(streams, now_s);
            }
            // Otherwise an earlier turn's messages are still to come.
            return;
        };
        let each_s =
            if self.messages == 0 { 0.0 } else { (now_s - began_s) / f64::from(self.messages) };
        for count in awaited + 1..=WINDOW {
            if now_s + count as f64 * each_s < self.stop_s {
                streams.ask(self.peer, self.size);
            }
        }
    }

    pub fn has_received(&self) -> bool {
        self.messages > 0
    }

    pub fn reading(&self, streams: &Streams, now_s: f64) -> Reading {
        let is_whole = self.messages > 0 && streams.awaited_from(self.peer) == 0;
        let end_s = if is_whole { self.last_arrival_s } else { now_s };
        let seconds = (end_s - self.stream_began_s.unwrap_or(self.began_s)).max(1e-6);
        let pings = self.round_trips.get(1..).filter(|pings| !pings.is_empty());
        Reading {
            mb_s: (f64::from(self.messages) * self.size as f64 / 1e6 / seconds) as f32,
            seconds: (end_s - self.began_s).max(seconds) as f32,
            ping_us: pings.map(|pings| (median(pings) / 2.0 * 1e6) as f32),
            waiting_since: None,
        }
    }
}
