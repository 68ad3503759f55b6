//! The date of a file whose contents have none.

use jiff::Timestamp;
use jiff::civil::Date;
use record::{DatedBy, Dating, start_of};
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

pub fn of(path: &Path) -> Option<Dating> {
    let by_time = || {
        let time = Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok()?;
        Some(Dating { time: Timestamp::from_second(time.as_second()).ok()?, by: DatedBy::FileTime })
    };
    by_name(path).or_else(by_time)
}

pub fn by_name(path: &Path) -> Option<Dating> {
    in_name(&path.to_string_lossy()).map(|time| Dating { time, by: DatedBy::FileName })
}

/// The last date in a path. The year comes first, since any other order is ambiguous.
fn in_name(path: &str) -> Option<Timestamp> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"(20[0-9]{2})[-_./]?([0-9]{2})[-_./]?([0-9]{2})([0-9]{4}|[0-9]{6})?";
        // A job's number can look like a date.
        Regex::new(&format!(r"(slurm-[0-9]+\.out|job[-_]?[0-9]+)|(?:^|[^0-9]){date}(?:[^0-9]|$)"))
            .expect("a constant")
    });
    let dates = DATE.captures_iter(path).filter_map(|found| {
        let [year, month, day] =
            [2, 3, 4].map(|group| found.get(group)?.as_str().parse::<i16>().ok());
        start_of(Date::new(year?, month? as i8, day? as i8).ok()?)
    });
    dates.filter(|&time| time < Timestamp::now() + jiff::SignedDuration::from_hours(24)).last()
}

#[cfg(test)]
mod tests {
    use super::in_name;

    #[test]
    fn the_date_nearest_to_the_file_counts() {
        for path in [
            "2024-03-09/bw.log",
            "runs/2024/03/09/bw.log",
            "since-2023-01-01/bw_20240309.log",
            "bw-20240309T2300.log",
            "bw.202403092300",
            "2024_03_09/slurm-20210101.out",
        ] {
            assert_eq!(in_name(path).unwrap().to_string(), "2024-03-09T00:00:00Z", "{path}");
        }
        for path in ["slurm-20240309.out", "bw-120240309.log", "2024-13-01", "size-20971520"] {
            assert_eq!(in_name(path), None, "{path}");
        }
    }
}
