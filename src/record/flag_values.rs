//! Flag values other than sizes.

use crate::results::secrets;
use crate::units::parse_bytes;
use crate::{Rate, RateUnit};

/// `1%` as 0.01. The sign is required, since `0.1` could mean either.
pub fn percentage(text: &str) -> Result<f64, String> {
    let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
    percent
        .filter(|percent: &f64| *percent > 0.0 && *percent < 100.0)
        .map(|percent| percent / 100.0)
        .ok_or_else(|| {
            "not a percentage; use a number between 0 and 100 and its sign, as in 1%".into()
        })
}

/// `50%` or `0.5`.
pub fn share(text: &str) -> Result<f64, String> {
    let (number, whole) =
        text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    share
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or_else(|| "not a share; use one from 0 to 1, or a percentage as in 50%".into())
}

/// `1.5`, `500ms` or `2min`.
pub fn seconds(text: &str) -> Result<f64, String> {
    let with_unit = || Some(humantime::parse_duration(text).ok()?.as_secs_f64());
    let seconds = text.parse().ok().or_else(with_unit);
    seconds
        .filter(|seconds| *seconds > 0.0 && *seconds <= 1e9)
        .ok_or_else(|| "not a time; use seconds above zero, or a unit as in 500ms".into())
}

/// A number and its unit. Within these bounds it stays positive and finite in any other unit.
fn with_unit(text: &str) -> Option<(f64, String)> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number =
        number.trim().parse().ok().filter(|number: &f64| (1e-18..=1e18).contains(number))?;
    Some((number, unit.trim().to_owned()))
}

/// The case of `b` tells bits from bytes.
pub fn link_rate(text: &str) -> Result<Rate, String> {
    use RateUnit::*;
    let rate = with_unit(text).and_then(|(number, unit)| {
        let (prefix, unit) = unit.split_at_checked(1)?;
        let prefix = "kmgt".find(&prefix.to_lowercase())?;
        match unit.trim_end_matches("/s").trim_end_matches("ps") {
            "B" => Some([Kilobytes, Megabytes, Gigabytes, Terabytes][prefix].times(number)),
            "b" | "bit" | "Bit" => {
                Some([Kilobits, Megabits, Gigabits, Terabits][prefix].times(number))
            }
            _ => None,
        }
    });
    rate.ok_or_else(|| {
        "not a rate; give a number and its unit, as in 400mbit, 100Gb/s or 12GB/s".into()
    })
}

/// Like `link_rate`, and a bare number is in the unit of the tables.
pub fn bandwidth(text: &str) -> Result<Rate, String> {
    with_unit(text)
        .filter(|(_, unit)| unit.is_empty())
        .map_or_else(|| link_rate(text), |(number, _)| Ok(RateUnit::Megabytes.times(number)))
}

pub fn microseconds(text: &str) -> Result<f64, String> {
    let time = with_unit(text).and_then(|(number, unit)| match unit.as_str() {
        "ns" => Some(number / 1e3),
        "" | "us" | "µs" | "μs" => Some(number),
        "ms" => Some(number * 1e3),
        _ => None,
    });
    time.ok_or_else(|| "not a time; give microseconds, or a unit as in 1.5ms".into())
}

pub fn chunk_size(text: &str) -> Result<usize, String> {
    let bytes = Some(parse_bytes(text)?).filter(|bytes| (1 << 10..=1 << 30).contains(bytes));
    bytes.map(|bytes| bytes as usize).ok_or_else(|| "out of range; use 1K to 1G".into())
}

/// `log` or `log:DIR`.
pub fn log_directory(text: &str) -> Result<std::path::PathBuf, String> {
    match text.split_once(':').unwrap_or((text, "validation_output")) {
        (word, directory) if word.eq_ignore_ascii_case("log") && !directory.is_empty() => {
            Ok(directory.into())
        }
        _ => Err("not a log; use -c alone, -clog or -clog:DIR".into()),
    }
}

/// `RECEIVER` or `SENDER:RECEIVER`.
pub fn helper_counts(text: &str) -> Result<(Option<usize>, usize), String> {
    let count = |word: &str| word.parse().ok().filter(|count| (1..=127).contains(count));
    let counts = match text.split_once(':') {
        Some((senders, receivers)) => count(senders).map(Some).zip(count(receivers)),
        None => count(text).map(|receivers| (None, receivers)),
    };
    counts.ok_or_else(|| "not a count; use N or N:M, each from 1 to 127".into())
}

/// Those that were named, in their usual order, or else all.
pub fn chosen<T: clap::ValueEnum + PartialEq>(named: &[T]) -> Vec<T> {
    T::value_variants()
        .iter()
        .filter(|value| named.is_empty() || named.contains(value))
        .cloned()
        .collect()
}

pub fn label(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(key, _)| !key.trim().is_empty());
    pair.map(|(key, value)| (key.trim().to_owned(), secrets::shown(key, value)))
        .ok_or_else(|| "not a label; use KEY=VALUE, as in rack=7".into())
}

/// `2` or `2x`.
pub fn factor(text: &str) -> Result<f64, String> {
    let factor = text.trim().trim_end_matches('x').parse().ok();
    factor
        .filter(|factor: &f64| factor.is_finite() && *factor >= 1.0)
        .ok_or_else(|| "not a factor; use a number from 1 up, as in 1.5".into())
}

pub fn host_pair(text: &str) -> Result<[String; 2], String> {
    let ends =
        text.split_once(':').map(|ends| <[&str; 2]>::from(ends).map(|end| end.trim().to_owned()));
    ends.filter(|ends| ends.iter().all(|end| !end.is_empty() && !end.contains(':')))
        .ok_or_else(|| "not a pair; use two hosts and a colon, as in n1:n9".into())
}

pub fn date(text: &str) -> Result<jiff::civil::Date, String> {
    text.trim().parse().map_err(|_| "not a date; use year, month and day, as in 2025-03-09".into())
}

#[derive(Clone)]
pub struct Percentiles(pub Vec<f64>);

pub fn percentiles(text: &str) -> Result<Percentiles, String> {
    let percent = |word: &str| word.trim().parse().ok().filter(|p| (0.0..=100.0).contains(p));
    let list: Option<Vec<f64>> = text.split(',').map(percent).collect();
    list.filter(|list| list.len() <= 20)
        .map(Percentiles)
        .ok_or_else(|| "not percentiles; use up to 20 numbers from 0 to 100, as in -z50,99".into())
}

#[derive(Clone, Copy, PartialEq)]
pub enum GpuWord {
    Index(usize),
    Nearest,
}

impl GpuWord {
    pub fn index(self) -> Option<usize> {
        if let Self::Index(index) = self { Some(index) } else { None }
    }
}

pub fn gpu(word: &str) -> std::result::Result<GpuWord, String> {
    let nearest = word.eq_ignore_ascii_case("nearest").then_some(GpuWord::Nearest);
    let found = word.parse().ok().map(GpuWord::Index).or(nearest);
    found.ok_or_else(|| "not a GPU; give numbers such as 2,3, or `nearest`".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_tell_bits_from_bytes() {
        let rates = ["400mbit", "100 Gb/s", "100Gbps", "12GB/s", "1Gbit/s"].map(link_rate);
        let rates = rates.map(Result::unwrap);
        assert_eq!(rates.map(|rate| rate.mb_s), [50.0, 12_500.0, 12_500.0, 12_000.0, 125.0]);
        assert_eq!(
            [rates[0].unit.show(49.63), rates[3].unit.show(500.0)],
            ["397 Mbit/s", "0.500 GB/s"]
        );
        assert!(["100", "100G", "0gbit", "1GiB/s"].iter().all(|text| link_rate(text).is_err()));
        assert_eq!(
            [bandwidth("45.5").map(|rate| rate.mb_s), microseconds("2"), microseconds("1.5ms")],
            [45.5, 2.0, 1500.0].map(Ok)
        );
    }

    #[test]
    fn ambiguous_and_impossible_values_are_refused() {
        assert_eq!(percentage("2.5%"), Ok(0.025));
        assert_eq!([seconds("1.5"), seconds("250ms")], [Ok(1.5), Ok(0.25)]);
        assert!(["0.1", "0%", "nan%", "100%"].iter().all(|text| percentage(text).is_err()));
        assert!(["0", "-1", "inf", "nan", "soon"].iter().all(|text| seconds(text).is_err()));
        assert!(["", "101", "50,,9"].iter().all(|text| percentiles(text).is_err()));
        assert!(label("=x").is_err() && label("x").is_err());
    }
}
