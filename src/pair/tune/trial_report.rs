//! What a trial tells `tune`. It goes by stdout, since the two may share no file system.

use bench::tunables::{Route, are_same, can_be_read_back};
use itertools::Itertools;
use record::{Break, Loss, LossKind, Record, Variables};
use serde::{Deserialize, Serialize};

/// A launcher may put a label before each line, and other output between them.
const MARK: &str = "linkgauge-trial:";
/// A launcher passes a line of this length whole.
const CHARACTERS_IN_LINE: usize = 800;

#[derive(Serialize, Deserialize)]
pub struct TrialReport {
    pub record: Record,
    pub route: Route,
    pub breaks: Vec<Break>,
    /// Spent on the search for them.
    pub probing_s: f64,
    pub ranks: Vec<RankSettings>,
}

#[derive(Serialize, Deserialize)]
pub struct RankSettings {
    /// As the library itself tells them.
    pub of_library: Variables,
    pub of_environment: Variables,
    pub nics: Vec<String>,
}

impl TrialReport {
    pub fn lines(&self) -> String {
        let json = serde_json::to_string(self).expect("a report is plain data");
        let lines = json.chars().chunks(CHARACTERS_IN_LINE);
        lines.into_iter().map(|line| format!("{MARK}{}\n", String::from_iter(line))).collect()
    }

    pub fn among(output: &str) -> Option<Self> {
        let json: String =
            output.lines().filter_map(|line| Some(line.split_once(MARK)?.1)).collect();
        serde_json::from_str(&json).ok()
    }

    /// Why the figures are not those of these settings, if they are not.
    pub fn unapplied(&self, settings: &Variables) -> Option<Loss> {
        let mut all = settings.iter().cartesian_product(self.ranks.iter().enumerate());
        let message = all.find_map(|((name, wanted), (rank, own))| {
            let untold = own.of_environment.get(name).filter(|_| !can_be_read_back(name));
            match own.of_library.get(name).or(untold) {
                Some(value) if are_same(value, wanted) => None,
                Some(value) => Some(format!("rank {rank} had {name}={value}")),
                None => Some(format!("the library of rank {rank} has no {name}")),
            }
        })?;
        Some(Loss { kind: LossKind::NotApplied, message })
    }
}
