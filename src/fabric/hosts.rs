//! The hosts and switches of a job in which many pairs work at once.

use crate::dead_links::{absent_hosts, leave_after_rank_0};
use crate::flags::FabricFlags;
use crate::topology::files::{self, SiteFiles};
use crate::topology::switches::{self, SlurmAddress, Switches};
use crate::watch::measure::GRACE;
use bench::job::{Job, locality};
use comm::abort;
use diagnosis::Topology;
use itertools::Itertools;
use record::failure::Result;
use record::units::some_of;
use record::{Endpoint, Hardware, Placement};
use std::path::Path;

/// What the site says of its switches. Only rank 0 knows it.
pub struct Site<'a> {
    files: Option<SiteFiles>,
    addresses: Vec<Option<SlurmAddress>>,
    hardware: &'a [Hardware],
}

impl<'a> Site<'a> {
    /// Collective.
    pub fn read(job: &'a Job, topology: Option<&Path>, routes: Option<&Path>) -> Result<Self> {
        let addresses = job.group.gather(&SlurmAddress::of_this_rank())?;
        let files = topology.filter(|_| job.group.is_root()).map(|own| files::load(own, routes));
        Ok(Self {
            files: job.group.agree(files.transpose())?,
            addresses,
            hardware: &job.environment.hardware,
        })
    }

    pub fn switches(&self, participants: &[&Placement]) -> Result<Option<Switches>> {
        switches::find(self.files.as_ref(), participants, &self.addresses, self.hardware)
    }
}

/// Collective, for a `command` in which every rank takes part. Rank 0 gets their names and switches.
pub fn of_all_ranks(
    job: &Job,
    plan: &FabricFlags,
    command: &str,
    fewest: usize,
) -> Result<(Vec<String>, Topology)> {
    if !job.absent.is_empty() {
        end_with_absent_ranks(job, command);
    }
    let ranks = job.environment.ranks.iter().collect_vec();
    job.group.agree(if job.group.is_root() {
        check(job, plan, command, fewest)
    } else {
        Ok(())
    })?;
    let switches =
        job.group.agree(Site::read(job, plan.topology.as_deref(), None)?.switches(&ranks))?;
    let name = |own: &&Placement| {
        Endpoint { host: &own.host, rank: plan.every_rank.then_some(own.rank) }.to_string()
    };
    Ok((ranks.iter().map(name).collect(), switches.map(|own| own.topology).unwrap_or_default()))
}

fn end_with_absent_ranks(job: &Job, command: &str) -> ! {
    if !job.group.is_root() {
        leave_after_rank_0(GRACE);
    }
    abort::now(&failure!(
        NoProgress,
        "rank 0 on {} got no answer from {}, and {command} needs every host at its start; run `linkgauge scan`",
        job.host,
        some_of(&absent_hosts(job).into_iter().unique().collect_vec())
    ))
}

fn check(job: &Job, plan: &FabricFlags, command: &str, fewest: usize) -> Result<()> {
    let ranks = &job.environment.ranks;
    if ranks.len() < fewest {
        fail!(
            "{command} needs {fewest} ranks or more, and has {}; launch it with one on each host",
            ranks.len()
        );
    }
    if let Some(host) =
        ranks.iter().map(|own| &own.host).duplicates().next().filter(|_| !plan.every_rank)
    {
        fail!(
            "{host} has several ranks, which would share its link; place one on each host (srun \
             --ntasks-per-node 1, mpirun --map-by node), or add --every-rank"
        );
    }
    locality::of_all(
        job.options.require,
        ranks.len(),
        job.environment.hosts().len(),
        "leave out --every-rank",
    )
}
