//! A user's own candidates for `linkgauge tune`.

use bench::tunables::{Tunable, is_variable_name};
use record::failure::Result;
use record::files;
use std::path::Path;

const LARGEST_FILE: u64 = 1 << 20;
const FORM: &str = "write each candidate as `- {variable: UCX_RNDV_THRESH, values: [16K, 64K]}`";

pub fn tunables(path: &Path) -> Result<Vec<Tunable>> {
    let (name, text) = (path.display(), files::text_of(path, LARGEST_FILE)?);
    let found: Vec<Tunable> = serde_norway::from_str(&text).map_err(|error| {
        // It may quote the whole file.
        failure!("cannot read {name}: {:.200}; {FORM}", error.to_string())
    })?;
    if found.is_empty() {
        fail!("{name} has no candidate; {FORM}");
    }
    for (own, number) in found.iter().zip(1..) {
        if !own.also.iter().chain([&own.variable]).all(|name| is_variable_name(name)) {
            fail!("candidate {number} of {name} needs a variable of letters, digits and _; {FORM}");
        }
        if own.values.is_empty() && !own.each_nic {
            fail!("candidate {number} of {name} has no values; {FORM}");
        }
    }
    Ok(found)
}
