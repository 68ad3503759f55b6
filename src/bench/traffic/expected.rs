//! Filling the slots before their traffic, and checking them afterwards.

use super::buffers::Buffers;
use super::measurement::Measurement;
use comm::{Direction, Rank, activity};
use memory::Slots;
use memory::message::Matrix;
use memory::message::contents::{Contents, first_difference};
use memory::message::layouts::ELEMENT;
use record::failure::Result;
use std::ops::Range;

/// Between slots. A library that writes past a message disturbs it.
const PADDING: u8 = 0xee;

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// Messages may share a slot, and nothing changes from one iteration to the next.
    Timed,
    /// Each message of this iteration has a slot and contents of its own.
    Validated(u64),
}

/// The slots of one pass.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub measurement: &'a Measurement<'a>,
    pub buffers: &'a Buffers,
    pub pass: Pass,
}

#[derive(Clone, Copy)]
pub struct ExpectedData {
    pub fill: fn(Data) -> Result<()>,
    /// What is wrong after so many iterations, as the cause of a failure.
    pub verify: fn(Data, u64) -> Result<Option<String>>,
    /// If not, the timed pass cannot be checked, and one validated iteration follows it.
    pub holds_after_any_count: bool,
}

/// Each message arrives as it was sent.
pub const AS_SENT: ExpectedData =
    ExpectedData { fill: fill_messages, verify: verify_messages, holds_after_any_count: true };

fn fill_messages(data: Data) -> Result<()> {
    let Buffers { send, receive, .. } = data.buffers;
    fill(send, |slot, at, bytes| contents(data, Direction::Send, slot).paint(at, bytes))?;
    fill(receive, |slot, at, bytes| {
        contents(data, Direction::Receive, slot).inverse().paint(at, bytes)
    })
}

fn verify_messages(data: Data, iterations: u64) -> Result<Option<String>> {
    let Data { measurement, buffers, pass } = data;
    let Measurement { role, message, window, size, .. } = *measurement;
    if !role.receives() || size == 0 {
        return Ok(None);
    }
    let slots = buffers.receive.first_sets(iterations);
    let gaps = message.received.pieces().map(|pieces| pieces.gaps(message.length));
    let wrong = compare(&slots, |slot, at, bytes| {
        let sent = contents(data, Direction::Receive, slot);
        if let Some(matrix) = message.transposes {
            return paint_transposed(sent, matrix, at, bytes);
        }
        sent.paint(at, bytes);
        // Gaps keep the inverse that they were filled with.
        if let Some(gaps) = &gaps {
            bytes.iter_mut().zip(gaps.iter().skip(at)).for_each(|(byte, gap)| *byte ^= gap);
        }
    })?;
    let Some(wrong) = wrong else { return Ok(None) };
    let per_set = slots.layout().per_set;
    let in_set = wrong.slot % per_set;
    let number = in_set % window;
    let which = match pass {
        Pass::Timed if per_set == 1 => "the last message".to_owned(),
        Pass::Timed => format!("message {number} of the last iteration"),
        Pass::Validated(iteration) => format!("message {number} of iteration {iteration}"),
    };
    Ok(Some(wrong.describe(measurement, &which, role.receives_from[in_set / window])))
}

fn paint_transposed(sent: Contents, Matrix { rows, columns }: Matrix, at: usize, bytes: &mut [u8]) {
    for (element, index) in bytes.chunks_mut(ELEMENT).zip(at / ELEMENT..) {
        sent.paint((index % rows * columns + index / rows) * ELEMENT, element);
    }
}

/// Those of the message that leaves from, or arrives in, a slot.
pub fn contents(data: Data, direction: Direction, slot: usize) -> Contents {
    let Data { measurement, buffers, pass } = data;
    let slots = if direction == Direction::Send { &buffers.send } else { &buffers.receive };
    let Measurement { group, role, limits, window, size, .. } = *measurement;
    let per_set = slots.layout().per_set;
    let (set, in_set) = (slot / per_set, slot % per_set);
    let own = group.rank();
    let peer_among = |peers: &[Rank]| peers.get(in_set / window).copied().unwrap_or(own);
    let (sender, receiver) = match direction {
        Direction::Send => (own, peer_among(&role.sends_to)),
        Direction::Receive => (peer_among(&role.receives_from), own),
    };
    let Pass::Validated(iteration) = pass else {
        // The messages of several senders may land in one slot, and must then be alike.
        let sender = if limits.peers > 1 { 0 } else { sender };
        return Contents::new(sender, 0, in_set % window, size);
    };
    let number = set * window + in_set % window;
    Contents::new(sender, iteration, number, size ^ (receiver as u64) << 44)
}

pub struct WrongByte {
    pub slot: usize,
    offset: usize,
    expected: u8,
    found: u8,
}

impl WrongByte {
    /// `which` names the message, which came from `peer`.
    pub fn describe(&self, measurement: &Measurement, which: &str, peer: Rank) -> String {
        let Self { offset, expected, found, .. } = self;
        let Measurement { group, members, message, .. } = *measurement;
        let past = if *offset >= message.length.max(1) { " (past its end)" } else { "" };
        let own = &members[group.rank()];
        format!(
            "rank {} on {} found 0x{found:02x} for the expected 0x{expected:02x} at offset \
             {offset}{past} of {which} from rank {}",
            own.job_rank, own.host, members[peer].job_rank
        )
    }
}

/// `paint` gets a slot's number, a position in it, and the bytes from there to fill.
pub fn fill(slots: &Slots, paint: impl Fn(usize, usize, &mut [u8])) -> Result<()> {
    slots.buffer().write(|offset, chunk| paint_chunk(slots, offset, chunk, &paint))
}

/// The first byte that differs from what `paint` would have put there.
pub fn compare(
    slots: &Slots,
    paint: impl Fn(usize, usize, &mut [u8]),
) -> Result<Option<WrongByte>> {
    let stride = slots.layout().stride;
    let mut model = Vec::new();
    slots.buffer().read(|offset, chunk| {
        model.resize(chunk.len(), 0);
        paint_chunk(slots, offset, &mut model, &paint);
        let (in_chunk, expected, found) = first_difference(&model, chunk)?;
        let at = offset + in_chunk;
        Some(WrongByte { slot: at / stride, offset: at % stride, expected, found })
    })
}

fn paint_chunk(
    slots: &Slots,
    offset: usize,
    chunk: &mut [u8],
    paint: &impl Fn(usize, usize, &mut [u8]),
) {
    activity::beat();
    let layout = slots.layout();
    let end = offset + chunk.len();
    let within = |range: Range<usize>| {
        range.start.clamp(offset, end) - offset..range.end.clamp(offset, end) - offset
    };
    for slot in offset / layout.stride..end.div_ceil(layout.stride) {
        let start = slot * layout.stride;
        let padding = start + layout.length;
        paint(slot, offset.saturating_sub(start), &mut chunk[within(start..padding)]);
        chunk[within(padding..start + layout.stride)].fill(PADDING);
    }
}
