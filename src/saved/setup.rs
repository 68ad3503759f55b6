//! The set-up behind a result, as named facts.

use crate::experiments::Launch;
use itertools::Itertools;
use record::units::some_of;
use record::{Environment, Placement, Port};
use serde::Serialize;
use std::collections::HashMap;

const MOST_BINDINGS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Difference {
    pub what: String,
    pub base: String,
    pub new: String,
}

type Facts = Vec<(String, String)>;

/// Facts that stay the same from one launch of a set-up to the next.
pub fn facts(environment: &Environment) -> Facts {
    [observed(environment), chosen(environment)].concat()
}

/// Where one of these is absent, it is not known.
fn observed(environment: &Environment) -> Facts {
    let of_ranks = |fact: fn(&Placement) -> Option<&str>| {
        let found = environment.ranks.iter().filter_map(fact).unique().sorted().collect_vec();
        (!found.is_empty()).then(|| some_of(&found))
    };
    let of_ports = |fact: fn(&Port) -> Option<String>| {
        let ports = environment.hardware.iter().flat_map(|host| &host.ports);
        let active = ports.filter(|port| port.is_active() && port.is_rdma());
        let found = active.filter_map(fact).unique().sorted().collect_vec();
        (!found.is_empty()).then(|| some_of(&found))
    };
    let binding = environment
        .ranks
        .iter()
        .filter_map(|rank| rank.cpus.as_deref())
        .take(MOST_BINDINGS)
        .join(" | ");
    let named = [
        ("program", environment.program.clone()),
        ("MPI library", environment.mpi_library.clone()),
        ("NCCL library", environment.nccl_library.clone()),
        ("launcher", environment.launcher.clone()),
        ("hosts", of_ranks(|rank| Some(&rank.host))),
        ("CPU binding", Some(binding).filter(|binding| !binding.is_empty())),
        ("CPU", of_ranks(|rank| rank.cpu_model.as_deref())),
        ("GPU", of_ranks(|rank| Some(&rank.gpu.as_ref()?.name))),
        ("kernel", of_ranks(|rank| rank.kernel.as_deref())),
        ("RDMA rates", of_ports(Port::rate_in_words)),
        ("RDMA firmware", of_ports(|port| port.firmware.clone())),
    ];
    named.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

fn chosen(environment: &Environment) -> Facts {
    let labels =
        environment.labels.iter().map(|(key, value)| (format!("label {key}"), value.clone()));
    let variables =
        environment.variables.clone().into_iter().filter(|(name, _)| name != "SLURM_JOB_ID");
    labels.chain(variables).collect()
}

fn settings(launch: &Launch) -> Facts {
    let serde_json::Value::Object(settings) = serde_json::json!(launch.run.settings) else {
        return Vec::new();
    };
    let fact =
        |(name, value): (String, serde_json::Value)| (name, value.to_string().replace('"', ""));
    settings.into_iter().map(fact).collect()
}

/// A record has every variable and setting that was given, and a log only a few.
fn is_from_log(job: &Environment) -> bool {
    job.program.as_ref().is_some_and(|program| !program.starts_with("linkgauge "))
}

pub(crate) fn of_jobs(sides: [&[&Environment]; 2]) -> Vec<Difference> {
    let all = |facts: fn(&Environment) -> Facts| {
        sides.map(|side| side.iter().flat_map(|job| facts(job)).collect())
    };
    let has_log = sides.iter().copied().flatten().any(|job| is_from_log(job));
    [differences(all(observed), false), differences(all(chosen), !has_log)].concat()
}

pub(crate) fn of_settings(sides: [&[Launch]; 2]) -> Vec<Difference> {
    let has_log = sides.iter().copied().flatten().any(|own| is_from_log(own.job));
    differences(sides.map(|side| side.iter().flat_map(settings).collect()), !has_log)
}

/// Each side is the facts of all its launches.
fn differences(sides: [Facts; 2], absent_is_unset: bool) -> Vec<Difference> {
    let names = sides.iter().flatten().map(|(name, _)| name.clone()).unique().collect_vec();
    let [base, new] = sides.map(|facts| facts.into_iter().into_group_map());
    let value = |side: &HashMap<String, Vec<String>>, name: &str| {
        let Some(values) = side.get(name) else {
            return absent_is_unset.then(|| "(not set)".into());
        };
        Some(match values.iter().sorted().dedup().collect_vec() {
            lists if lists.len() > 1 && lists.iter().any(|own| own.contains(", ")) => {
                some_of(&lists.iter().map(|list| format!("({list})")).collect_vec())
            }
            values => some_of(&values),
        })
    };
    let all = names.into_iter().filter_map(|what| {
        Some(Difference { base: value(&base, &what)?, new: value(&new, &what)?, what })
    });
    all.filter(|difference| difference.base != difference.new).collect()
}
