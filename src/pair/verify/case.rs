//! One rank's part in one case of `linkgauge verify`.

use super::cases::{Area, Case, GUARD};
use bench::job::Job;
use comm::abort::{self, OrAbort};
use comm::mpi::{self, MpiDatatype, Request, Window};
use comm::{Direction, Exposure, Rank, Tag};
use itertools::Itertools;
use memory::Buffer;
use memory::message::Datatype;
use memory::message::contents::first_difference;
use record::failure::Result;
use record::{Element, Side, Transfer, WindowKind};

const SIDES: [Side; 2] = [Side::Source, Side::Destination];

/// A rank's memory for all cases.
pub struct CaseMemory {
    /// By side.
    buffers: [Buffer; 2],
    /// If any case is one-sided: by the side that is local, and over the other.
    windows: Option<[Window; 2]>,
}

/// The way that data flows between this rank and its peer in a case.
#[derive(Clone, Copy)]
pub struct CaseRole {
    pub peer: Rank,
    pub sends: bool,
    pub receives: bool,
}

pub struct CaseOutcome {
    pub nanoseconds: u64,
    /// The first wrong byte on this rank.
    pub wrong: Option<String>,
}

struct Pending {
    request: Request,
    operation: usize,
    side: Side,
}

struct RunningCase<'a> {
    job: &'a Job<'a>,
    memory: &'a CaseMemory,
    case: &'a Case,
    role: CaseRole,
    /// For each operation, by side.
    datatypes: Vec<[MpiDatatype; 2]>,
    /// What each side's memory should hold by now.
    model: [Vec<u8>; 2],
    rng: fastrand::Rng,
    wrong: Option<String>,
}

impl CaseMemory {
    /// Collective.
    pub fn new(job: &Job, buffers: [Buffer; 2], one_sided: bool) -> Result<Self> {
        let mut windows = None;
        if one_sided {
            let window = |local: &Buffer, exposed: &Buffer| {
                Window::new(
                    job.world,
                    Exposure::Own(exposed.clone(), WindowKind::Create),
                    local.clone(),
                )
            };
            let [source, target] = &buffers;
            windows = Some([window(source, target)?, window(target, source)?]);
        }
        Ok(Self { buffers, windows })
    }

    /// Collective.
    pub fn run(&self, job: &Job, case: &Case, role: CaseRole) -> CaseOutcome {
        let rank = job.group.rank();
        let [before, after] = case.targets(rank, role.peer);
        let source = case.initial(rank, true);
        write(&self.buffers[Side::Source as usize], 0, &source);
        write(&self.buffers[Side::Destination as usize], 0, &before);
        let datatype = |area: &Area| {
            MpiDatatype::new(&Datatype::Pieces {
                element: Element::Char,
                pieces: area.pieces.clone(),
            })
        };
        let operations = case.operations.iter();
        let mut running = RunningCase {
            job,
            memory: self,
            case,
            role,
            datatypes: operations.map(|each| [&each.source, &each.target].map(datatype)).collect(),
            model: [source, if role.receives { after } else { before }],
            rng: case.rng.clone(),
            wrong: None,
        };
        job.group.barrier();
        let start = job.clock.now();
        running.transfer();
        let nanoseconds = job.clock.now() - start;
        job.group.barrier();
        // Once more at the end: a late or stray write may have hit an area that had passed.
        for (operation, side) in (0..case.operations.len()).cartesian_product(SIDES) {
            running.check(operation, side);
        }
        CaseOutcome { nanoseconds, wrong: running.wrong }
    }
}

fn direction(local: Side) -> Direction {
    if local == Side::Source { Direction::Send } else { Direction::Receive }
}

fn write(buffer: &Buffer, start: usize, bytes: &[u8]) {
    let part = buffer.part(start, bytes.len());
    part.write(|at, chunk| chunk.copy_from_slice(&bytes[at..][..chunk.len()])).or_abort();
}

impl RunningCase<'_> {
    fn area(&self, operation: usize, side: Side) -> &Area {
        let operation = &self.case.operations[operation];
        if side == Side::Source { &operation.source } else { &operation.target }
    }

    /// Every operation in random order. Both ranks draw the same order, which blocking calls need.
    fn shuffled(&mut self) -> Vec<usize> {
        let mut operations = (0..self.case.operations.len()).collect_vec();
        self.rng.shuffle(&mut operations);
        operations
    }

    fn transfer(&mut self) {
        let CaseRole { sends, receives, .. } = self.role;
        match self.case.transfer {
            Transfer::Send | Transfer::Isend => self.two_sided(),
            Transfer::Put | Transfer::Rput if sends => self.one_sided(Side::Source),
            Transfer::Get | Transfer::Rget if receives => self.one_sided(Side::Destination),
            _ => {}
        }
    }

    fn two_sided(&mut self) {
        let CaseRole { peer, sends, receives } = self.role;
        let blocking = self.case.transfer == Transfer::Send;
        let world = self.job.world;
        let mut pending = Vec::new();
        for (side, wanted) in [(Side::Destination, receives), (Side::Source, sends)] {
            if !wanted {
                continue;
            }
            // Ranks that both send would deadlock unless their receives were posted.
            let blocks = blocking && (side == Side::Source || !sends);
            for operation in self.shuffled() {
                let area = self.area(operation, side);
                let whole = &self.memory.buffers[side as usize];
                let buffer = whole.part(area.buffer_start(), area.pieces.extent());
                let (datatype, tag) = (&self.datatypes[operation][side as usize], operation as Tag);
                if blocks {
                    world.transfer(direction(side), &buffer, datatype, peer, tag);
                    self.completed(operation, side);
                } else {
                    let request =
                        world.start_transfer(direction(side), &buffer, datatype, peer, tag);
                    pending.push(Pending { request, operation, side });
                }
            }
        }
        self.complete_in_random_order(pending);
    }

    /// `side` is the one on this rank.
    fn one_sided(&mut self, side: Side) {
        let windows = self.memory.windows.as_ref().expect("one-sided cases have windows");
        let (window, peer) = (&windows[side as usize], self.role.peer);
        let other = SIDES[1 - side as usize];
        let with_requests = matches!(self.case.transfer, Transfer::Rput | Transfer::Rget);
        let order = self.shuffled();
        let mut pending = Vec::new();
        window.lock(peer, false);
        for &operation in &order {
            let [local, remote] = [side, other].map(|side| mpi::Area {
                offset: self.area(operation, side).buffer_start(),
                datatype: &self.datatypes[operation][side as usize],
            });
            if with_requests {
                let request = window.start_transfer(direction(side), peer, local, remote);
                pending.push(Pending { request, operation, side });
            } else {
                window.transfer(direction(side), peer, local, remote);
            }
        }
        if with_requests {
            self.complete_in_random_order(pending);
        } else {
            window.flush_local(peer);
            order.into_iter().for_each(|operation| self.completed(operation, side));
        }
        window.unlock(peer);
    }

    fn complete_in_random_order(&mut self, mut pending: Vec<Pending>) {
        self.rng.shuffle(&mut pending);
        for Pending { request, operation, side } in pending {
            request.wait();
            self.completed(operation, side);
        }
    }

    /// MPI says that it is done with this memory. A source is overwritten at once, which spoils
    /// the data if MPI has yet to read it.
    fn completed(&mut self, operation: usize, side: Side) {
        self.check(operation, side);
        if side == Side::Source {
            let range = self.area(operation, side).range.clone();
            let model = &mut self.model[side as usize][range.clone()];
            model.iter_mut().for_each(|byte| *byte ^= 0x55);
            write(&self.memory.buffers[side as usize], range.start, model);
        }
    }

    fn check(&mut self, operation: usize, side: Side) {
        if self.wrong.is_some() {
            return;
        }
        let Area { range, pieces } = self.area(operation, side);
        let buffer = self.memory.buffers[side as usize].part(range.start, range.len());
        let model = &self.model[side as usize][range.clone()];
        let differs = |at: usize, chunk: &[u8]| {
            let (in_chunk, expected, found) = first_difference(&model[at..][..chunk.len()], chunk)?;
            Some((at + in_chunk, expected, found))
        };
        let Some((at, expected, found)) = buffer.read(differs).or_abort() else { return };
        let gaps = pieces.gaps(pieces.extent());
        let place = match at.checked_sub(GUARD).and_then(|offset| gaps.get(offset)) {
            _ if side == Side::Source => "the source, which must not change,",
            Some(0) => "the payload",
            Some(_) => "a gap",
            None => "a guard area",
        };
        let layout = &self.case.operations[operation];
        self.wrong = Some(format!(
            "on {} (peer: rank {}), {place} has 0x{found:02x} for the expected 0x{expected:02x} at \
             offset {} of operation {operation} (source: {}. Target: {})",
            abort::who(),
            self.role.peer,
            at as isize - GUARD as isize,
            layout.source.pieces,
            layout.target.pieces
        ));
    }
}
