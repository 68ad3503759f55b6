//! The one word at the top of a record, and what a disturbance does to it.

use crate::failure::FailureCode;
use crate::{Code, Finding, Level, Record, Verdict};
use strum::VariantArray;

/// For a command that judges.
pub fn of(record: &Record) -> Verdict {
    let missed_mark = record.check.as_ref().is_some_and(|check| !check.missed.is_empty())
        || record.load.as_ref().is_some_and(|load| !load.missed.is_empty());
    let bad_part = record.scan.as_ref().is_some_and(|scan| !scan.is_healthy())
        || record.watch.as_ref().is_some_and(|watch| watch.bad_parts().next().is_some())
        || record.node.as_ref().is_some_and(|node| !node.faults.is_empty());
    let bad_path = record.failure.as_ref().is_some_and(|failure| {
        failure.is(FailureCode::WrongData) || failure.is(FailureCode::NoProgress)
    });
    if missed_mark || bad_part || bad_path || !record.wrong_data().is_empty() {
        Verdict::Fail
    } else if record.findings.iter().any(Finding::is_warning) || record.failure.is_some() {
        Verdict::Doubtful
    } else {
        Verdict::Pass
    }
}

/// Marks that were missed beside a disturbance prove nothing, so this takes them for a warning.
pub fn doubt_misses(missed: &mut Vec<String>, findings: &[Finding]) -> Option<Finding> {
    let cause = findings.iter().find(|own| own.is_disturbance()).filter(|_| !missed.is_empty())?;
    let code = Code::VARIANTS.iter().copied().find(|&own| cause.is(own));
    Some(disturbed(&format!("{}, but", std::mem::take(missed).join(", and ")), code))
}

/// Ends the words of a doubt with the disturbance behind it, and what to do about that.
pub fn disturbed(doubt: &str, cause: Option<Code>) -> Finding {
    let (cause, fix) = match cause {
        Some(Code::SharedCore) => ("ranks shared a core", "give each rank a core of its own"),
        Some(Code::BusyCpu) => ("other work took a rank's CPU", "stop that work"),
        Some(Code::CpuQuota) => ("a CPU quota held a rank back", "raise the quota"),
        Some(Code::OtherTraffic) => ("other traffic used a port", "wait until that has stopped"),
        Some(Code::IdleRails) => ("MPI left some NICs idle", "start a rank for each NIC"),
        _ => ("other work was in the way", "wait until the hosts are idle"),
    };
    Code::Disturbed.warning(format!("{doubt} {cause}; {fix}, and measure again"))
}

/// For a job whose figures have met their mark or their ceiling. A disturbance cannot have made
/// them faster, so it and the stalls that it brings become notes, unless more is in doubt.
pub fn excuse_disturbances(findings: &mut [Finding]) {
    let mut warnings = findings.iter().filter(|finding| finding.is_warning());
    if findings.iter().any(Finding::is_disturbance)
        && warnings.all(|finding| finding.is_disturbance() || finding.is(Code::Stalls))
    {
        findings.iter_mut().for_each(|finding| finding.level = Level::Note);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(codes: &[Code]) -> Vec<Finding> {
        codes.iter().map(|code| code.warning(String::new())).collect()
    }

    #[test]
    fn only_a_disturbance_turns_a_miss_into_a_doubt() {
        let mut missed = vec!["h3 is slow".to_owned()];
        assert_eq!(doubt_misses(&mut missed, &warnings(&[Code::Retransmissions])), None);
        assert_eq!(missed.len(), 1);
        let doubt = doubt_misses(&mut missed, &warnings(&[Code::OtherTraffic])).unwrap();
        assert_eq!(doubt.evidence(), "h3 is slow, but other traffic used a port");
        assert_eq!(doubt_misses(&mut missed, &warnings(&[Code::OtherTraffic])), None);
    }

    #[test]
    fn a_figure_that_is_met_passes_beside_a_disturbance_and_not_beside_a_fault() {
        use Code::*;
        let verdict = |codes: &[Code]| {
            let mut findings = warnings(codes);
            excuse_disturbances(&mut findings);
            of(&Record { findings, ..Record::default() })
        };
        assert_eq!(verdict(&[BusyCpu, OtherTraffic, Stalls]), Verdict::Pass);
        assert_eq!(verdict(&[Stalls]), Verdict::Doubtful);
        assert_eq!(verdict(&[BusyCpu, Retransmissions]), Verdict::Doubtful);
    }
}
