//! The sizes at which a curve has a step, as where a library changes its protocol.
//!
//! On any one protocol a larger message takes no less time, and no more for each byte.

use crate::tunables::{Tunable, as_bytes};
use itertools::Itertools;
use record::failure::Result;
use record::statistics::median;
use record::{Break, Row, Run, Unit, Variables};

/// Between two sizes of a table.
const LEAST_STEP: f64 = 1.25;
/// Between neighbouring bytes, where nothing else differs.
const LEAST_EXACT_STEP: f64 = 1.15;
/// No library's header is longer.
const LONGEST_HEADER: u64 = 256;
const TURNS_TO_NARROW: usize = 3;
const TURNS_TO_CONFIRM: usize = 9;

/// A size that fits the limit together with its header.
fn surely_below(limit: u64) -> u64 {
    limit.saturating_sub(LONGEST_HEADER).max(limit / 2).max(1)
}

/// In microseconds.
pub fn time_of_message(unit: Unit, size: u64, figure: f64) -> f64 {
    if unit.is_rate() { size as f64 / figure } else { figure }
}

/// 1 where one protocol can give both times.
fn step(sizes: [u64; 2], [before, after]: [f64; 2]) -> f64 {
    let (ratio, growth) = (after / before, sizes[1] as f64 / sizes[0] as f64);
    ratio / ratio.clamp(1.0, growth)
}

fn is_step(factor: f64, least: f64) -> bool {
    factor >= least || factor <= 1.0 / least
}

/// Those that go beyond the rows' intervals.
pub fn in_table(run: &Run) -> Vec<Break> {
    let rows =
        run.rows.iter().filter(|row| row.size > 0 && row.value > 0.0 && run.unit != Unit::Percent);
    let between = |(a, b): (&Row, &Row)| {
        let sizes = [a, b].map(|row| row.transmit_size.unwrap_or(row.size).max(1));
        let factor = |figures: [f64; 2]| {
            step(sizes, [0, 1].map(|end| time_of_message(run.unit, sizes[end], figures[end])))
        };
        let ends = |row: &Row| <[f64; 2]>::from(row.interval().unwrap_or((row.value, row.value)));
        (sizes[0] <= sizes[1]).then_some(())?;
        let corners = ends(a).into_iter().cartesian_product(ends(b)).map(|own| factor(own.into()));
        let (least, most) = corners.minmax().into_option()?;
        (least >= LEAST_STEP || most <= 1.0 / LEAST_STEP).then(|| Break {
            benchmark: run.benchmark.clone(),
            below: a.size,
            from: b.size,
            factor: factor([a.value, b.value]),
            setting: None,
        })
    };
    rows.tuple_windows().filter_map(between).collect()
}

/// Gives the time of a message of one size, or None when the time for probing is over.
pub type Probe<'a> = &'a mut dyn FnMut(u64) -> Result<Option<f64>>;

/// For each size, its times in so many turns.
fn in_turns<const N: usize>(
    probe: Probe,
    sizes: [u64; N],
    turns: usize,
) -> Result<Option<[Vec<f64>; N]>> {
    let mut times = sizes.map(|_| Vec::new());
    for index in (0..N).cycle().take(N * turns) {
        let Some(time) = probe(sizes[index])? else { return Ok(None) };
        times[index].push(time);
    }
    Ok(Some(times))
}

/// The steps between neighbouring bytes, in the spans between these sizes. A span is searched if its
/// ends differ by a step, or if it holds one of the `limits`. A slope, as at the end of a cache, is none.
pub fn to_the_byte(
    benchmark: &str,
    sizes: &[u64],
    limits: &[u64],
    probe: Probe,
) -> Result<Vec<Break>> {
    let mut found: Vec<Break> = Vec::new();
    let largest = sizes.last().copied().unwrap_or(0);
    let of_limit = |&limit: &u64| [surely_below(limit), limit + 1];
    let known =
        limits.iter().filter(|&&limit| limit <= largest).map(of_limit).map(|span| (span, true));
    let others = sizes
        .iter()
        .copied()
        .filter(|&size| size > 0)
        .tuple_windows()
        .map(|(a, b)| ([a, b], false));
    for (span, is_known) in known.chain(others) {
        if found.iter().any(|own| (span[0] + 1..=span[1]).contains(&own.from)) {
            continue;
        }
        let Some(times) = in_turns(probe, span, TURNS_TO_NARROW)? else { break };
        let factor = step(span, times.each_ref().map(|own| median(own)));
        if is_step(factor, if is_known { LEAST_EXACT_STEP } else { LEAST_STEP }) {
            let own = narrow(probe, span, factor > 1.0)?;
            found.extend(own.map(|own| Break { benchmark: benchmark.into(), ..own }));
        }
    }
    found.sort_by_key(|own| own.from);
    Ok(found)
}

fn narrow(probe: Probe, [mut below, mut from]: [u64; 2], is_slower: bool) -> Result<Option<Break>> {
    while from > below + 1 {
        let middle = ((below as f64 * from as f64).sqrt() as u64).clamp(below + 1, from - 1);
        let Some(times) = in_turns(probe, [below, middle, from], TURNS_TO_NARROW)? else {
            return Ok(None);
        };
        let [a, b, c] = times.map(|own| median(&own));
        *if (b / a > c / b) == is_slower { &mut from } else { &mut below } = middle;
    }
    let Some([before, after]) = in_turns(probe, [below, from], TURNS_TO_CONFIRM)? else {
        return Ok(None);
    };
    let ratios = after.iter().zip(before).map(|(after, before)| after / before).collect_vec();
    let factor = median(&ratios);
    let against = ratios.iter().filter(|&&ratio| (ratio > 1.0) != is_slower).count();
    let is_sure = against <= 1 && is_step(factor, LEAST_EXACT_STEP);
    Ok(is_sure.then(|| Break { below, from, factor, ..Break::default() }))
}

/// The sizes at which the library's `present` values change the protocol, each with its setting.
pub fn limits(tunables: &[Tunable], present: &Variables) -> Vec<(u64, String)> {
    let limit = |own: &Tunable| {
        let value = present.get(&own.variable)?;
        Some((
            (as_bytes(value)? as f64 * own.switches_at?) as u64,
            format!("{}={value}", own.variable),
        ))
    };
    tunables.iter().filter_map(limit).collect()
}

/// Gives each break the limit that sits there.
pub fn name_settings(breaks: &mut [Break], tunables: &[Tunable], present: &Variables) {
    let limits = limits(tunables, present);
    // UCX works its threshold out for each pair, and tells nobody.
    let automatic = present.get_key_value("UCX_RNDV_THRESH").filter(|own| own.1.contains("auto"));
    for own in breaks {
        // A message of just the limit's size has mostly switched already, with its header.
        let least = own.below + u64::from(!own.is_exact());
        let is_there =
            |limit: &&(u64, String)| least <= limit.0 && surely_below(limit.0) < own.from;
        let nearest = limits.iter().filter(is_there).min_by_key(|limit| limit.0.abs_diff(own.from));
        let guess = automatic.filter(|_| own.is_exact() && own.from > 1024);
        own.setting = nearest
            .map(|limit| limit.1.clone())
            .or(guess.map(|(name, value)| format!("probably {name}={value}")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::synthetic::normal;

    fn in_figures(unit: Unit, values: &[f64]) -> Vec<(u64, bool)> {
        let row =
            |(power, &value): (usize, &f64)| Row { size: 1024 << power, value, ..Row::default() };
        let run = Run {
            rows: values.iter().enumerate().map(row).collect(),
            ..Run::new("x", unit, Default::default())
        };
        in_table(&run).iter().map(|own| (own.from >> 10, own.factor > 1.0)).collect()
    }

    #[test]
    fn a_table_breaks_where_it_dips_falls_for_good_or_jumps_up() {
        let bandwidth = Unit::MegabytesPerSecond;
        assert_eq!(in_figures(bandwidth, &[200., 400., 81., 150., 300.]), [(4, true)]);
        assert_eq!(in_figures(bandwidth, &[200., 400., 700., 400., 390.]), [(8, true)]);
        assert_eq!(in_figures(Unit::Microseconds, &[1.0, 5.0, 3.0, 4.0]), [(2, true), (4, false)]);
        assert_eq!(in_figures(bandwidth, &[200., 390., 500., 510., 480.]), []);
    }

    #[test]
    fn a_limit_names_the_break_at_its_size_and_not_the_next() {
        let variable = "OMPI_MCA_btl_vader_eager_limit".to_owned();
        let mut breaks = [(2048, 4096), (4096, 8192), (4096, 4097)].map(|(below, from)| Break {
            below,
            from,
            ..Break::default()
        });
        let tunables = crate::tunables::built_in();
        name_settings(&mut breaks, &tunables, &[(variable, "4096".into())].into());
        assert_eq!(breaks.map(|own| own.setting.is_some()), [true, false, true]);
    }

    /// How many of 200 searches at 5% noise give exactly these first sizes.
    fn exact(time: fn(f64) -> f64, limits: &[u64], expected: &[u64]) -> usize {
        let sizes = (0..=20).map(|power| 1 << power).collect_vec();
        let is_exact = |&seed: &u64| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let probe = &mut |size| Ok(Some(time(size as f64) * (1.0 + 0.05 * normal(&mut rng))));
            to_the_byte("x", &sizes, limits, probe)
                .unwrap()
                .iter()
                .map(|own| own.from)
                .eq(expected.iter().copied())
        };
        (0..200).filter(is_exact).count()
    }

    #[test]
    fn a_step_is_found_to_the_byte_and_a_slope_is_none() {
        assert!(exact(|n| 0.3 + n / 1e4 + if n > 4040.0 { 3.0 } else { 0.0 }, &[], &[4041]) >= 198);
        assert!(
            exact(|n| 20.0 + n / 1e3 + if n > 65480.0 { 40.0 } else { 0.0 }, &[65536], &[65481])
                >= 195
        );
        assert!(exact(|n| 0.3 + n / 1e4 * (n / 1e5).clamp(1.0, 3.0), &[4096], &[]) >= 198);
    }
}
