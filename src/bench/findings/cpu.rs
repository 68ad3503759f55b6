//! Ranks that did not have their CPU while they were timed.

use super::facts::RunFacts;
use crate::analysis::ceiling;
use itertools::Itertools;
use record::units::{duration, percent, rough, some_of, typed_sizes};
use record::{Code, CpuLoss, Finding, RankCounters, carries_payload};

/// Of a size's timed span.
const HARMFUL_SHARE: f64 = 0.1;
/// Less is an interrupt, or the launcher passing a line on.
const SHORTEST_LOSS_NS: u64 = 1_000_000;
/// An idle machine's own daemons take less now and then, so a shorter loss must happen again.
const CONVINCING_LOSS_NS: u64 = 50_000_000;
const CONVINCING_SHARE_AGAIN: f64 = 0.25;
/// A wait for a rank that yields is shorter than this, and one for other work far longer.
const BRIEF_WAIT_NS: u64 = 100_000;
/// The kernel's threads handle a fast TCP stream's packets in turns that are shorter than this.
const PACKET_WORK_NS: u64 = 500_000;
const MOST_PACKET_WORK: f64 = 1.0 / 3.0;

pub fn can_matter(loss: &CpuLoss) -> bool {
    loss.share() >= HARMFUL_SHARE && loss.lost_ns() >= SHORTEST_LOSS_NS
}

/// Whether one rank's losses call for a second look.
pub fn is_unsettled(losses: &[CpuLoss]) -> bool {
    let waited = |loss: &CpuLoss| loss.waiting_ns >= SHORTEST_LOSS_NS && !has_brief_waits(loss);
    losses.iter().any(waited) && !is_convincing(losses)
}

fn is_convincing(losses: &[CpuLoss]) -> bool {
    losses.iter().map(CpuLoss::lost_ns).sum::<u64>() >= CONVINCING_LOSS_NS
}

fn has_brief_waits(loss: &CpuLoss) -> bool {
    loss.waiting_ns < BRIEF_WAIT_NS * loss.turns
}

fn is_throttled(loss: &CpuLoss) -> bool {
    loss.throttled_ns as f64 >= HARMFUL_SHARE * loss.span_ns as f64
}

/// `cpu-quota` and `busy-cpu`.
pub fn lost_time(facts: RunFacts) -> Vec<Finding> {
    let mut harmful = Vec::new();
    for counters in facts.counters {
        let losses = counters.cpu_losses.iter().map(|&loss| unexplained(facts, counters, loss));
        let losses = losses.filter(|loss| can_matter(loss) && !is_at_ceiling(facts, loss.size));
        let losses = losses.collect_vec();
        if is_convincing(&losses)
            || losses.iter().any(is_throttled)
            || counters.cpu_lost_again.is_some_and(|share| share >= CONVINCING_SHARE_AGAIN)
        {
            harmful.extend(losses.into_iter().map(|loss| (counters.rank, loss)));
        }
    }
    let (throttled, busy): (Vec<_>, Vec<_>) =
        harmful.into_iter().partition(|(_, loss)| is_throttled(loss));
    let placed = |(finding, losses): (Option<Finding>, &Vec<(usize, CpuLoss)>)| {
        Some(finding?.at(losses.iter().map(|found| facts.job.host(found.0))))
    };
    let found = [(cpu_quota(facts, &throttled), &throttled), (busy_cpu(facts, &busy), &busy)];
    found.into_iter().filter_map(placed).collect()
}

/// Without the waiting that the job brings on itself and that is known or harmless.
fn unexplained(facts: RunFacts, counters: &RankCounters, loss: CpuLoss) -> CpuLoss {
    let own = &facts.job.ranks[counters.rank];
    // Containers that pass a CPU among themselves within microseconds keep their sockets full.
    let keeps_up = facts.run.unit.is_rate() && has_brief_waits(&loss) && own.machine.is_some();
    let is_packet_work = facts.run.unit.is_rate()
        && carries_payload(
            counters.sockets.iter().map(|own| own.moved()).sum(),
            counters.payload_bytes,
        )
        && loss.waiting_ns < PACKET_WORK_NS * loss.turns
        && (loss.waiting_ns as f64) < MOST_PACKET_WORK * loss.span_ns as f64;
    if keeps_up || is_packet_work || facts.crowded.contains(&counters.rank) {
        return CpuLoss { waiting_ns: 0, ..loss };
    }
    loss
}

/// Such a figure has not been moved, whatever happened.
fn is_at_ceiling(RunFacts { run, .. }: RunFacts, size: u64) -> bool {
    let row = run.rows.iter().find(|row| row.size == size);
    row.and_then(|row| ceiling::share_of_links(run, row))
        .is_some_and(|share| (1.0 - HARMFUL_SHARE..=1.0 + HARMFUL_SHARE).contains(&share))
}

fn cpu_quota(facts: RunFacts, losses: &[(usize, CpuLoss)]) -> Option<Finding> {
    let &(rank, _) = worst(losses)?;
    let quota = facts.job.ranks[rank].cpu_quota;
    let quota = quota.map_or(String::new(), |cpus| format!(" of {}", rough(cpus)));
    Some(Code::CpuQuota.warning(format!(
        "{}; its cgroup had used up its CPU quota{quota}, so raise that to a whole CPU for each \
         rank (`docker --cpus`, a pod's CPU limit, systemd's CPUQuota)",
        evidence(facts, losses, "was throttled")?
    )))
}

fn busy_cpu(facts: RunFacts, losses: &[(usize, CpuLoss)]) -> Option<Finding> {
    let &(rank, loss) = worst(losses)?;
    Some(Code::BusyCpu.warning(if loss.stolen_from_rank_ns() > loss.waiting_ns {
        format!(
            "{}; measure again, or use a machine with cores of its own",
            evidence(facts, losses, "lost its CPU to the hypervisor")?
        )
    } else {
        format!(
            "{}; look for other work on {} with `top`, and give each rank a core with {}",
            evidence(facts, losses, "waited for a CPU")?,
            facts.job.host(rank),
            facts.job.launcher.bind(1)
        )
    }))
}

fn worst(losses: &[(usize, CpuLoss)]) -> Option<&(usize, CpuLoss)> {
    // Other work on the host is the user's to mend, so it is named before a hypervisor.
    let rank = |loss: &CpuLoss| {
        (loss.waiting_ns >= loss.stolen_from_rank_ns(), (1e6 * loss.share()) as u64)
    };
    losses.iter().max_by_key(|(_, loss)| rank(loss))
}

fn evidence(facts: RunFacts, losses: &[(usize, CpuLoss)], what: &str) -> Option<String> {
    let &(rank, loss) = worst(losses)?;
    let host = facts.job.host(rank);
    let mut text = format!(
        "rank {rank} on {host} {what} for {} of the time ({}) while {} timed messages at size {}, and \
         that alone can make the figure {}x worse",
        percent(loss.share()),
        duration(loss.lost_ns() as f64 / 1e9),
        facts.run.benchmark,
        typed_sizes(&[loss.size]),
        rough(1.0 / (1.0 - loss.share().min(0.99)))
    );
    let sizes = losses.iter().map(|found| found.1.size).filter(|&size| size != loss.size);
    let sizes = sizes.sorted().dedup().collect_vec();
    if !sizes.is_empty() {
        text += &format!(", and the figures at size {} were affected too", typed_sizes(&sizes));
    }
    let hosts = losses.iter().map(|found| facts.job.host(found.0)).filter(|&other| other != host);
    let hosts = hosts.unique().collect_vec();
    if !hosts.is_empty() {
        text += &format!(" (time was lost on {} too)", some_of(&hosts));
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::examples::{Example, MILLISECOND};

    /// Rank 1 waits for so many milliseconds of so many.
    fn waiting(lost: u64, span: u64) -> Example {
        let mut example = Example::stream();
        let (span_ns, waiting_ns) = (span * MILLISECOND, lost * MILLISECOND);
        let loss = CpuLoss { size: 1 << 20, span_ns, waiting_ns, turns: 9, ..CpuLoss::default() };
        example.counters[1].cpu_losses = vec![loss];
        example
    }

    #[test]
    fn a_tenth_of_the_time_on_any_rank_is_a_warning_that_says_how_much() {
        let parts = [
            "rank 1 on h2 waited",
            "40% of the time (400 ms)",
            "size 1M",
            "1.7x worse",
            "--bind-to core",
        ];
        waiting(400, 1000).assert_warns("busy-cpu", &parts);
        waiting(100, 1000).assert_warns("busy-cpu", &["10%"]);
        waiting(99, 1000).assert_sound();
    }

    #[test]
    fn a_short_loss_must_happen_again() {
        let mut example = waiting(4, 8);
        assert!(is_unsettled(&example.counters[1].cpu_losses));
        example.counters[1].cpu_lost_again = Some(0.1);
        example.assert_sound();
        example.counters[1].cpu_lost_again = Some(0.5);
        example.assert_warns("busy-cpu", &["50% of the time (4 ms)"]);
    }

    #[test]
    fn a_quota_and_a_hypervisor_are_told_from_other_work() {
        let mut example = waiting(700, 1000);
        example.ranks[1].cpu_quota = Some(0.5);
        example.counters[1].cpu_losses[0].throttled_ns = 690 * MILLISECOND;
        example.assert_warns("cpu-quota", &["70%", "quota of 0.5"]);
        let mut example = waiting(0, 1000);
        example.counters[1].cpu_losses[0].stolen_ns = 200 * MILLISECOND;
        example.assert_sound();
        example.counters[1].cpu_losses[0].delay_ns = 300 * MILLISECOND;
        example.assert_warns("busy-cpu", &["hypervisor for 20%"]);
    }

    #[test]
    fn a_full_link_and_a_known_shared_core_need_no_second_warning() {
        let mut full = waiting(400, 1000);
        full.run.link_rate_mb_s = Some(105.0);
        full.assert_sound();
        Example { crowded: [0, 1].into(), ..waiting(400, 1000) }.assert_sound();
    }

    #[test]
    fn the_kernels_work_on_a_streams_packets_is_the_jobs_own() {
        let mut example = waiting(200, 1000);
        example.counters[1].cpu_losses[0].turns = 700;
        example.assert_sound();
        example.counters[1].cpu_losses[0].turns = 70;
        example.assert_warns("busy-cpu", &["20%"]);
    }

    #[test]
    fn containers_that_take_brief_turns_keep_a_stream_going_but_not_a_ping() {
        let mut example = waiting(500, 1000);
        example.counters[1].cpu_losses[0].turns = 100_000;
        for rank in &mut example.ranks {
            (rank.machine, rank.cpus) = (Some(0), Some("0".into()));
        }
        example.assert_sound();
        example.run.unit = record::Unit::Microseconds;
        example.assert_warns("busy-cpu", &["50%"]);
    }
}
