//! What a finished table says about itself.

use crate::results::{Code, Finding, Run};
use crate::units;

pub fn about(run: &Run) -> Vec<Finding> {
    imprecise(run).into_iter().collect()
}

/// A few sizes by name, and a count of the rest.
pub fn name_sizes(sizes: &[u64]) -> String {
    let named: Vec<_> = sizes.iter().take(6).map(|&size| units::size(size)).collect();
    match sizes.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

fn imprecise(run: &Run) -> Option<Finding> {
    let short = run.rows.iter().filter(|row| row.precision_met == Some(false));
    let sizes: Vec<_> = short.map(|row| row.size).collect();
    let percent = 100.0 * run.settings.precision.filter(|_| !sizes.is_empty())?;
    let message = format!(
        "{} did not reach {percent}% in the time allowed at {}; raise --time-per-size, or ask for less",
        run.name(),
        name_sizes(&sizes)
    );
    // A first look is expected to fall short.
    Some(if run.settings.quick {
        Code::Imprecise.note(message)
    } else {
        Code::Imprecise.warning(message)
    })
}
