//! The warnings for what a diagnosis leaves open.

use super::conclusion::Conclusion;
use super::diagnosis::Diagnosis;
use super::parts::Outcome;
use itertools::Itertools;
use record::Code;
use record::units::{counted, percent, some_of};

/// With more, a part at 70% can pass for a good one.
const MOST_NOISE: f64 = 0.08;

impl Conclusion<'_> {
    /// `doubted` has the names of the parts that were neither cleared nor blamed.
    pub(super) fn add_doubts(&mut self, found: &Diagnosis, doubted: &[(Outcome, String)]) {
        let named = |outcome| {
            let names = doubted.iter().filter(|part| part.0 == outcome).map(|part| &part.1);
            Some(names.collect_vec()).filter(|names| !names.is_empty()).map(|names| some_of(&names))
        };
        if let Some(parts) = named(Outcome::Disturbed) {
            self.warn(Code::Disturbed, format!(
                "{parts} read low, but other work on a CPU or a port, or NICs that MPI left idle, can \
                 account for that, so nothing is blamed for it; mend what the other warnings say"
            ));
        }
        let noise = found.model.baseline.noise;
        let unsteady = named(Outcome::Unsteady)
            .map(|parts| format!("{parts} read low several times alone, and then well"));
        let noisy = (noise > MOST_NOISE).then(|| {
            format!(
                "a good pair's readings{} vary by {}, so only a part below {} of it can be named",
                if found.scope.is_inside { " inside a host" } else { "" },
                percent(noise),
                percent(found.model.baseline.path_share)
            )
        });
        if let Some(cause) = noisy.or(unsteady) {
            self.warn(Code::TooNoisy, format!(
                "the readings are too noisy to judge: {cause}; stop other work, bind the ranks to cores, \
                 and raise --time-per-link"
            ));
        }
        if let Some(parts) = named(Outcome::Confirmed) {
            self.warn(Code::SlowTier, format!(
                "inside a host, {parts} stayed slower than the best pairs, by no more than caches, NUMA \
                 nodes or the ways between GPUs can make it; give --min-bandwidth to judge them"
            ));
        }
    }

    pub(super) fn add_unexplained(&mut self, found: &Diagnosis) {
        let mut causes = Vec::new();
        if !found.unexplained.is_empty() {
            let links =
                found.unexplained.iter().map(|&(from, to)| self.scan.ends(from, to)).collect_vec();
            let has_topology =
                found.scope.is_inside || (found.scope.topology.depth() > 0 && !found.is_inferred);
            causes.push(format!(
                "no few parts explain {} that read low alone ({}); {}",
                counted(links.len(), "link"),
                some_of(&links),
                if has_topology {
                    "look at the map, and scan fewer hosts"
                } else {
                    "give the switches with --topology"
                }
            ));
        }
        if !found.faster.is_empty() {
            let hosts = self.names(found.faster.iter().copied());
            causes.push(format!(
                "{} reach each other far faster than the good pair that all were held against; give \
                 --min-bandwidth if every host should",
                some_of(&hosts)
            ));
        }
        if found.unsettled > 0 {
            causes.push(format!(
                "{} read low under load, and there was no time to measure them all with less of it; \
                 use --fast with --topology, or scan fewer hosts at a time",
                counted(found.unsettled, "link")
            ));
        }
        if !causes.is_empty() {
            self.warn(Code::Unexplained, causes.join("; also, "));
        }
    }
}
