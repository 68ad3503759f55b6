//! The ranks that are scanned together: one on each host, and with several NICs, those of one rail.

use crate::dead_links::{absent_hosts, present_ranks};
use crate::scan::plan::ScanPlan;
use bench::job::{Job, locality, roll_call};
use diagnosis::scan::MOST_HOSTS;
use host::probe::launcher;
use itertools::Itertools;
use record::failure::Result;
use record::units::some_of;
use record::{Code, Ends, Finding, Placement, SuspectPort, host_list, spoken};
use std::cmp::Reverse;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Lane<'a> {
    /// The NIC that its ranks keep to, as most hosts call it.
    pub rail: Option<String>,
    pub ranks: Vec<&'a Placement>,
    /// The pairs that had no answer when the job began.
    pub unreached: Vec<Ends>,
    /// The hosts of those that their neighbours have not heard either.
    pub unheard: Vec<String>,
    /// Their ranks take no part.
    pub down: Vec<SuspectPort>,
}

/// Collective. Only rank 0 gets them.
pub fn find<'a>(job: &'a Job, plan: &ScanPlan) -> Result<Vec<Lane<'a>>> {
    let is_up = job.nics.own.as_ref().is_none_or(|own| own.is_up);
    let seats = job.group.gather(&(launcher::local_rank().unwrap_or(0), is_up))?;
    job.group.agree(if job.group.is_root() { checked(job, plan, &seats) } else { Ok(Vec::new()) })
}

/// `seats` has for each rank its number on its host, and whether its NIC is up.
fn checked<'a>(job: &'a Job, plan: &ScanPlan, seats: &[(usize, bool)]) -> Result<Vec<Lane<'a>>> {
    let (ranks, hosts) = (&job.environment.ranks, job.environment.hosts());
    if ranks.len() == 1 {
        fail!("scan needs two ranks or more; launch it with one on each host");
    }
    let lanes = match plan.every_rank {
        true => {
            vec![Lane { ranks: ranks.iter().collect(), rail: plan.rail.clone(), ..Lane::default() }]
        }
        false => of_rails(ranks, seats, plan),
    };
    if plan.is_check && lanes.len() == 1 {
        fail!(
            "check needs exactly 2 ranks, or one for each NIC of hosts that have several, and has {}; launch it with 2, or use `linkgauge scan`",
            ranks.len()
        );
    }
    if let ([only], false) = (&hosts[..], plan.every_rank) {
        fail!(
            "all ranks are on {only}; place one on each host, or add --every-rank to map this one"
        );
    }
    let most = lanes.iter().map(|own| own.ranks.len()).max().unwrap_or(0);
    if most > MOST_HOSTS {
        fail!("a scan takes up to {MOST_HOSTS} hosts or ranks; scan the cluster in parts");
    }
    // A host that did not answer, or that an earlier scan has ruled out, is no slip of the pen.
    let others = absent_hosts(job).into_iter().chain(launcher::allocated_hosts()).collect_vec();
    let known = ranks.iter().map(Placement::own_name).chain(others.iter().map(String::as_str));
    if let Some(unused) =
        plan.host_rates.iter().find(|own| !known.clone().any(|host| own.names(host)))
    {
        fail!(
            "--host-rate names {}, but no rank runs there; use the names that `hostname` prints",
            some_of(&unused.hosts)
        );
    }
    locality::of_all(job.options.require, most, hosts.len(), "leave out --every-rank")?;
    with_absent_ranks(job, lanes)
}

fn of_rails<'a>(ranks: &'a [Placement], seats: &[(usize, bool)], plan: &ScanPlan) -> Vec<Lane<'a>> {
    // A rank with the same NIC and GPU as an earlier one has nothing new to show.
    let gpu = |place: &'a Placement| {
        place.gpu.as_ref().map(|own| own.index).filter(|_| place.nic.is_some())
    };
    let distinct =
        ranks.iter().unique_by(|place| (&place.host, &place.nic, gpu(place))).collect_vec();
    if distinct.iter().map(|place| &place.host).all_unique()
        && distinct.iter().all(|place| seats[place.rank].1)
    {
        let rail = plan.rail.clone().filter(|own| !own.contains(','));
        return vec![Lane { ranks: distinct, rail, ..Lane::default() }];
    }
    let by_seat =
        BTreeMap::from_iter(distinct.into_iter().into_group_map_by(|place| seats[place.rank].0));
    let mut names = Vec::new();
    let lane = |members: Vec<&'a Placement>| {
        let counts = members.iter().filter_map(|place| place.nic.as_deref()).counts();
        let nic = spoken(
            counts.into_iter().max_by_key(|&(name, count)| (count, name)).map_or("", |own| own.0),
        );
        let rail = match gpu(members[0]).filter(|_| names.contains(&nic)) {
            Some(gpu) => format!("{nic} with GPU {gpu}"),
            None => nic.to_owned(),
        };
        names.push(nic);
        let (ranks, down): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|place| seats[place.rank].1);
        let port = |place: &Placement| SuspectPort {
            host: place.host.clone(),
            port: spoken(place.nic.as_deref().unwrap_or(nic)).into(),
        };
        Lane {
            rail: Some(rail),
            ranks,
            down: down.into_iter().map(port).collect(),
            ..Lane::default()
        }
    };
    by_seat.into_values().map(lane).collect()
}

/// A host that has ranks to spare and fewer NICs than another. The rails that it lacks pass without it.
pub fn short_of_nics(ranks: &[Placement], plan: &ScanPlan) -> Option<Finding> {
    let ranks = ranks.iter().filter(|place| plan.host_rate(place).is_none());
    let hosts = ranks.map(|place| (&*place.host, place.nic.as_deref())).into_group_map();
    let count = |nics: &Vec<Option<&str>>| nics.iter().unique().count();
    let (fullest, all) = hosts.iter().max_by_key(|&(host, nics)| (count(nics), Reverse(host)))?;
    let short = hosts.iter().filter(|(_, nics)| count(nics) < count(all).min(nics.len()));
    let short = short.map(|own| *own.0).sorted().collect_vec();
    (!short.is_empty()).then(|| {
        Code::PortDown.warning(format!(
            "a NIC is missing on {}, where {fullest} has {}; check the cards and their addresses, or give such hosts their own --host-rate",
            host_list::compress(short.into_iter()),
            all.iter().flatten().unique().map(|own| spoken(own)).join(", ")
        ))
    })
}

/// An absent rank has tried in vain to reach rank 0's host, and its neighbours unless one has heard it.
fn with_absent_ranks<'a>(job: &'a Job, mut lanes: Vec<Lane<'a>>) -> Result<Vec<Lane<'a>>> {
    let (present, ranks) = (present_ranks(job), &job.environment.ranks);
    let (stride, size) = (job.nics.ranks_on_host.unwrap_or(1), present.len() + job.absent.len());
    let host_of = |rank: usize| Some(ranks[present.binary_search(&rank).ok()?].host.clone());
    if !job.absent.is_empty() && (0..stride).any(|rank| host_of(rank).as_ref() != Some(&job.host)) {
        fail!(
            NoProgress,
            "some ranks got no answer, which may be since rails are separate networks and the ranks are \
             not in order; fill one host after the other, as with `{}`",
            job.facts().launcher.on_each(stride, &job.environment.hosts())
        );
    }
    for ((&rank, heard), host) in job.absent.iter().zip(absent_hosts(job)) {
        let witnesses = roll_call::neighbours(rank, size, stride).filter(|_| heard.is_none());
        let witnesses = witnesses.collect_vec();
        // Of only two hosts, either may be the cause.
        let is_unheard = !witnesses.is_empty();
        let from = [job.host.clone()].into_iter().chain(witnesses.into_iter().filter_map(host_of));
        let pairs = from.map(|from| Ends { from, to: host.clone() });
        // The lane of its relay, or the only one.
        let count = lanes.len();
        let own = lanes.iter_mut().find(|own| {
            count == 1 || own.rail.as_deref() == ranks[rank % stride].nic.as_deref().map(spoken)
        });
        if let Some(lane) = own {
            lane.unheard
                .extend((is_unheard && !lane.unheard.contains(&host)).then(|| host.clone()));
            lane.unreached = lane.unreached.drain(..).chain(pairs).unique().collect();
        }
    }
    Ok(lanes)
}
