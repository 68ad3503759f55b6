//! The likely cause of a job that hangs or dies, from what its rank knows at that moment.

use crate::advice::{Layer, Library};
use record::units::{KIB, MIB, amount, size};

/// The largest packet of any common MTU.
const JUMBO_FRAME: u64 = 9000;
/// No packet with less than this meets an MTU.
const SMALLEST_MTU: u64 = 1280;
/// Libraries copy smaller messages through memory that they share.
const SMALLEST_CROSS_MEMORY: u64 = 4 * KIB;
const LARGE_WINDOW: usize = 4096;
/// By then a size has met every limit that it will.
const MANY_ITERATIONS: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    Hang,
    MpiError,
    /// SIGBUS, which a page of a full file system raises.
    BusError,
    Crash,
    WrongData,
}

/// The messages of one size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transfer {
    pub size: u64,
    /// In one direction.
    pub in_flight: usize,
    /// All peers are on this host.
    pub is_local: bool,
    pub is_one_sided: bool,
    /// The library provides the memory of a one-sided window.
    pub mpi_allocates: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub free: u64,
    pub total: u64,
}

#[derive(Default)]
pub struct Circumstances {
    pub library: Library,
    pub transfer: Option<Transfer>,
    /// About how many iterations of that transfer have ended.
    pub iterations: u64,
    /// Its TCP sockets are still moving bytes.
    pub is_moving: bool,
    pub largest_passed: Option<u64>,
    /// The interface of a connection that nobody answers.
    pub unanswered_on: Option<String>,
    /// Another that has an address: the busiest, if any has carried bytes.
    pub other_interface: Option<String>,
    /// A bridge with an address that the library may take, such as a container runtime's.
    pub bridge: Option<String>,
    pub cross_memory_is_denied: bool,
    pub dev_shm: Option<Space>,
}

/// The second half of a message: what is known, and what to do.
pub fn explain(symptom: Symptom, known: &Circumstances) -> Option<String> {
    match symptom {
        Symptom::WrongData => cross_memory(known),
        Symptom::Hang if known.is_moving => {
            Some("its TCP sockets are still moving bytes, so check why that link is so slow".into())
        }
        Symptom::Hang if known.iterations > MANY_ITERATIONS => Some(
            "this size had been running, so check for a link that went down or a rank that was stopped".into(),
        ),
        Symptom::Hang => no_byte_ever(known)
            .or_else(|| cross_memory(known))
            .or_else(|| large_window(known))
            .or_else(|| bridge(known))
            .or_else(|| mtu(known)),
        Symptom::BusError => full_dev_shm(known),
        Symptom::MpiError | Symptom::Crash => full_dev_shm(known)
            .filter(|_| symptom == Symptom::MpiError)
            .or_else(|| no_byte_ever(known))
            .or_else(|| cross_memory(known))
            .or_else(|| large_window(known)),
    }
}

fn no_byte_ever(known: &Circumstances) -> Option<String> {
    let dead = known.unanswered_on.as_ref()?;
    let cause = format!("its TCP connection on {dead} gets no answer and has never carried a byte");
    let firewall = format!("{cause}, so check for a firewall, and that {dead} leads to the peer");
    Some(match &known.other_interface {
        Some(other) => {
            format!("{firewall} (to use only {other}, run with {})", known.library.keep_to(other))
        }
        None => firewall,
    })
}

fn bridge(known: &Circumstances) -> Option<String> {
    let is_between_hosts = known.transfer.is_none_or(|own| !own.is_local);
    let bridge =
        known.bridge.as_ref().filter(|_| is_between_hosts && known.library.layer == Layer::Ob1)?;
    Some(format!(
        "Open MPI also sends over the bridge {bridge}, whose address every host may have, so run with \
         `--mca btl_tcp_if_exclude lo,{bridge}`, and if that does not help, check the link"
    ))
}

fn cross_memory(known: &Circumstances) -> Option<String> {
    let transfer =
        known.transfer.filter(|own| own.is_local && known.library.layer != Layer::Nccl)?;
    let is_first_large = (transfer.is_one_sided || transfer.size >= SMALLEST_CROSS_MEMORY)
        && known.largest_passed.is_none_or(|passed| passed < 256 * KIB && passed < transfer.size);
    (known.cross_memory_is_denied && is_first_large).then(|| {
        format!(
            "allow cross-memory attach, which large or one-sided messages inside a host use and \
             which is denied here (in a container: `--cap-add SYS_PTRACE`), or do without it by {}",
            known.library.avoid_cross_memory()
        )
    })
}

fn large_window(known: &Circumstances) -> Option<String> {
    let in_flight = known.transfer?.in_flight;
    (in_flight >= LARGE_WINDOW).then(|| {
        format!(
            "a window of {in_flight} messages may be more than the library can hold, so lower -W"
        )
    })
}

fn mtu(known: &Circumstances) -> Option<String> {
    let transfer = known.transfer.filter(|transfer| !transfer.is_local)?;
    // TCP joins the messages of a window into larger packets, whenever it falls behind.
    let may_be_joined = transfer.in_flight > 1 && transfer.size < JUMBO_FRAME;
    let is_new_size = known.iterations == 0 && known.largest_passed.unwrap_or(0) < JUMBO_FRAME;
    // Each message has a header too.
    let can_fill_packet = (transfer.size + 64) * transfer.in_flight as u64 >= SMALLEST_MTU;
    if !can_fill_packet || !(may_be_joined || is_new_size) {
        return None;
    }
    let passed = known
        .largest_passed
        .map_or("small control messages".into(), |passed| format!("messages of {}", size(passed)));
    Some(format!("{passed} passed, so {SUSPECT_MTU}"))
}

pub const SUSPECT_MTU: &str = "suspect an MTU on the way that is below the hosts' (try \
    `ping -M do -s 8972` between them), or else a link that has just gone down";

fn full_dev_shm(known: &Circumstances) -> Option<String> {
    let Space { free, total } = known.dev_shm?;
    let window = known.transfer.filter(|transfer| transfer.mpi_allocates);
    let needed = window.map_or(0, |transfer| transfer.size * transfer.in_flight as u64);
    // Each of the two ranks may expose that much.
    if free >= 2 * needed + MIB {
        return None;
    }
    let space = format!("/dev/shm has {} free of {}", amount(free), amount(total));
    let enlarge = "enlarge it (`docker --shm-size`)";
    Some(match window {
        Some(_) => format!(
            "{space}, and the library keeps this window of {} there, so use `-w create`, lower -m \
             or -W, or {enlarge}",
            amount(needed)
        ),
        None => format!("{space}, and the library keeps its queues there, so empty or {enlarge}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::advice::Layer;

    fn stopped_at(size: u64, passed: u64, is_local: bool) -> Circumstances {
        Circumstances {
            library: Library { open_mpi: Some(4), layer: Layer::Ob1 },
            transfer: Some(Transfer { size, in_flight: 1, is_local, ..Transfer::default() }),
            largest_passed: Some(passed),
            dev_shm: Some(Space { free: 60 * MIB, total: 64 * MIB }),
            ..Circumstances::default()
        }
    }

    #[track_caller]
    fn assert_explains(symptom: Symptom, known: &Circumstances, parts: &[&str]) {
        let text = explain(symptom, known).expect("an explanation");
        assert!(parts.iter().all(|part| text.contains(part)), "{text}");
    }

    #[test]
    fn the_mtu_is_suspected_only_where_the_first_large_packet_is_stopped() {
        let first_large = || stopped_at(2 * KIB, KIB, false);
        assert_explains(Symptom::Hang, &first_large(), &["1 KiB passed", "MTU"]);
        for other in [
            Circumstances { iterations: 1, ..first_large() },
            stopped_at(32 * KIB, 16 * KIB, false),
            stopped_at(64, 32, false),
            stopped_at(2 * KIB, KIB, true),
        ] {
            assert_eq!(explain(Symptom::Hang, &other), None);
        }
    }

    #[test]
    fn a_size_that_ran_for_long_or_still_moves_has_met_no_mtu() {
        let known = || stopped_at(2 * KIB, KIB, false);
        assert_explains(
            Symptom::Hang,
            &Circumstances { iterations: 5000, ..known() },
            &["was stopped"],
        );
        assert_explains(
            Symptom::Hang,
            &Circumstances { is_moving: true, ..known() },
            &["still moving"],
        );
    }

    #[test]
    fn a_connection_that_never_opened_is_a_firewall_or_a_dead_rail() {
        let mut known = stopped_at(2 * KIB, KIB, false);
        known.unanswered_on = Some("eth1".into());
        assert_explains(Symptom::Hang, &known, &["eth1", "firewall"]);
        known.other_interface = Some("eth0".into());
        assert_explains(Symptom::Hang, &known, &["eth1", "btl_tcp_if_include eth0"]);
    }

    #[test]
    fn denied_cross_memory_attach_explains_only_the_first_large_messages() {
        let denied = |size, passed| Circumstances {
            cross_memory_is_denied: true,
            ..stopped_at(size, passed, true)
        };
        for symptom in [Symptom::Hang, Symptom::WrongData, Symptom::Crash] {
            assert_explains(symptom, &denied(4 * KIB, 2 * KIB), &["single_copy_mechanism none"]);
            assert_eq!(explain(symptom, &denied(KIB, 512)), None);
            assert_eq!(explain(symptom, &denied(2 * MIB, MIB)), None);
        }
    }

    #[test]
    fn a_window_must_fit_dev_shm_and_the_library() {
        let mut known = stopped_at(MIB, 0, true);
        assert_eq!(explain(Symptom::BusError, &known), None);
        known.transfer = Some(Transfer {
            size: MIB,
            in_flight: 64,
            is_local: true,
            is_one_sided: true,
            mpi_allocates: true,
        });
        for symptom in [Symptom::BusError, Symptom::MpiError] {
            assert_explains(symptom, &known, &["/dev/shm has 60.0 MiB free", "-w create"]);
        }
        known.transfer = Some(Transfer { size: 1, in_flight: 300_000, ..Transfer::default() });
        assert_explains(Symptom::Crash, &known, &["300000 messages", "lower -W"]);
    }
}
