//! What changed in the set-up when a level did.

use super::levels::Transition;
use super::series::Night;
use crate::setup::{self, Difference};
use jiff::civil::Date;
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

/// A step's date may be off by so many nights.
const LEEWAY: usize = 2;
/// A fact that held for fewer nights on either side, such as the hosts of a job, changes all the time.
const STEADY_NIGHTS: usize = 3;

#[serde_as]
#[derive(Debug, Serialize)]
pub struct SetUpChange {
    #[serde_as(as = "DisplayFromStr")]
    pub date: Date,
    #[serde(flatten)]
    pub difference: Difference,
}

pub fn changes(nights: &[Night], transition: Transition) -> Vec<SetUpChange> {
    let into = |night: usize| setup::of_jobs([&nights[night - 1].jobs, &nights[night].jobs]);
    let around = |first: usize, last: usize, margin: usize| {
        first.saturating_sub(margin).max(1)..nights.len().min(last + margin + 1)
    };
    let lasting = |night: usize| {
        let mut differences = into(night);
        for other in around(night, night, STEADY_NIGHTS - 1).filter(|&other| other != night) {
            if !differences.is_empty() {
                let restless = into(other);
                differences.retain(|own| restless.iter().all(|other| other.what != own.what));
            }
        }
        differences
            .into_iter()
            .map(move |difference| SetUpChange { date: nights[night].date, difference })
    };
    around(transition.first, transition.last, LEEWAY).flat_map(lasting).collect()
}
