//! Variables that change the library's speed, differ between ranks, or are never read.

use host::advice::{Layer, Library};
use itertools::Itertools;
use record::units::some_of;
use record::{Code, Finding};
use std::collections::BTreeMap;

/// Each with the values that cost speed, and how.
const SLOW: [(&str, &[&str], &str); 3] = [
    ("OMPI_MCA_mpi_yield_when_idle", &["1", "true"], "makes a waiting rank give up its core"),
    ("OMPI_MCA_btl_vader_single_copy_mechanism", &["none"], "makes shared memory copy twice"),
    ("OMPI_MCA_smsc", &["^cma", "none"], "makes shared memory copy twice"),
];

/// Whether a variable is known to have no effect on two-sided messages under this library.
fn is_unread(name: &str, Library { open_mpi, layer }: Library) -> bool {
    let has_other_layer = |own: Layer| layer != own && layer != Layer::Unknown;
    let Some(parameter) = name.strip_prefix("OMPI_MCA_") else {
        let of_mpich = ["MPIR_CVAR_", "MPICH_", "I_MPI_", "MV2_", "MVP_"];
        return name.starts_with("UCX_") && has_other_layer(Layer::Ucx)
            // Open MPI has a `btl` that goes through libfabric.
            || name.starts_with("FI_") && layer == Layer::Ucx
            || open_mpi.is_some() && of_mpich.iter().any(|start| name.starts_with(start));
    };
    let Some(version) = open_mpi else { return true };
    let is_below_ob1 = parameter.starts_with("btl") || parameter.starts_with("smsc");
    is_below_ob1 && has_other_layer(Layer::Ob1)
        || parameter.starts_with("smsc") && version < 5
        || parameter == "btl_vader_single_copy_mechanism" && version >= 5
}

/// The names of those that one rank's library ignores.
pub fn unread(variables: &BTreeMap<String, String>, library: Library) -> Vec<String> {
    variables.keys().filter(|name| is_unread(name, library)).cloned().collect()
}

/// A clause for each of one rank's variables that costs speed.
pub fn slow(variables: &BTreeMap<String, String>, library: Library) -> Vec<String> {
    let clause = |(name, values, effect): (&str, &[&str], &str)| {
        let value = variables.get(name).filter(|value| values.contains(&value.as_str()))?;
        (!is_unread(name, library)).then(|| format!("{name}={value} {effect}"))
    };
    SLOW.into_iter().filter_map(clause).collect()
}

/// `by_rank` has what `slow` gave on each rank.
pub fn slow_settings(by_rank: &[Vec<String>]) -> Vec<Finding> {
    let note = |clause: &String| {
        let ranks = by_rank.iter().positions(|own| own.contains(clause)).collect_vec();
        let place = if ranks.len() == by_rank.len() {
            String::new()
        } else {
            format!(" (set on rank {})", some_of(&ranks))
        };
        Code::SlowSetting.note(format!(
            "{clause}{place}; compare a run without it, which may be faster or slower"
        ))
    };
    by_rank.iter().flatten().unique().map(note).collect()
}

/// Those that all ranks should share. Each may have its own NIC.
pub fn shared(variables: &BTreeMap<String, String>, library: Library) -> Vec<(&String, &String)> {
    const TUNING: [&str; 7] =
        ["UCX_", "FI_", "MPICH_", "MPIR_CVAR_", "OMPI_MCA_btl", "OMPI_MCA_pml", "OMPI_MCA_osc"];
    const OF_NICS: [&str; 8] =
        ["DEVICE", "IFACE", "_if_", "NIC", "HFI", "GID_I", "SUBNET", "ROOTS_ONLY"];
    let is_shared = |name: &String| {
        TUNING.iter().any(|own| name.starts_with(own))
            && !OF_NICS.iter().any(|own| name.contains(own))
    };
    variables.iter().filter(|own| is_shared(own.0) && !is_unread(own.0, library)).collect()
}

/// `by_rank` has the names of those in which each rank differs from rank 0.
pub fn uneven(by_rank: &[Vec<String>]) -> Option<Finding> {
    let ranks = by_rank.iter().positions(|own| !own.is_empty()).collect_vec();
    (!ranks.is_empty()).then(|| {
        Code::UnevenSettings.warning(format!(
            "rank {} and rank 0 differ in {}; give all ranks the same, as with `mpirun -x NAME`",
            some_of(&ranks),
            some_of(&by_rank.iter().flatten().sorted().dedup().collect_vec())
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_set() -> BTreeMap<String, String> {
        let slow = SLOW.iter().map(|(name, values, _)| (*name, values[0]));
        slow.chain([("UCX_TLS", "tcp")]).map(|(name, value)| (name.into(), value.into())).collect()
    }

    #[test]
    fn only_a_setting_that_the_library_reads_is_slow() {
        let read = |open_mpi, layer| {
            let clauses = slow(&all_set(), Library { open_mpi, layer });
            clauses.iter().map(|clause| &clause["OMPI_MCA_".len()..][..3]).join(" ")
        };
        assert_eq!(read(Some(4), Layer::Ob1), "mpi btl");
        assert_eq!(read(Some(5), Layer::Ob1), "mpi sms");
        assert_eq!(read(Some(4), Layer::Ucx), "mpi");
        assert_eq!(read(None, Layer::Ucx), "");
    }

    #[test]
    fn another_layers_variables_are_unread_only_where_the_layer_is_known() {
        let ignores_ucx = |layer| {
            unread(&all_set(), Library { open_mpi: Some(4), layer }).contains(&"UCX_TLS".into())
        };
        assert_eq!([Layer::Ob1, Layer::Ucx, Layer::Unknown].map(ignores_ucx), [true, false, false]);
    }

    #[test]
    fn a_setting_on_some_ranks_names_them() {
        let found = slow_settings(&[vec!["a".into()], vec!["a".into(), "b".into()]]);
        let starts = found.iter().map(|note| note.message.split(';').next().unwrap());
        assert_eq!(starts.collect_vec(), ["a", "b (set on rank 1)"]);
    }
}
