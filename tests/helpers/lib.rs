//! What the tests of several crates share.

pub mod local_job;
pub mod ports;
pub mod synthetic;

use record::{Finding, Level};

/// Property tests draw the same cases on every run.
#[macro_export]
macro_rules! seeded {
    ($cases:expr) => {
        proptest::test_runner::Config {
            cases: $cases,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        }
    };
}

#[track_caller]
pub fn assert_warning(finding: Option<Finding>, code: &str, parts: &[&str]) {
    let Finding { code: found, level, message, .. } = finding.expect("a finding");
    assert_eq!((&*found, level), (code, Level::Warning), "{message}");
    assert!(parts.iter().chain(&["; "]).all(|part| message.contains(part)), "{message}");
    // A counter's name may have the word, as the code beside it does.
    let bait = regex_lite::Regex::new(r"\d\s+\d|MB/s|4194304|(?i)\berror|256\s").unwrap();
    assert!(!bait.is_match(&message), "{message}");
}
