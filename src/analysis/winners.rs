//! Choosing the best setting for each range of sizes.

use super::statistics::{mean, median};
use crate::results::{Best, Cache, LayoutWinner, Packing, Row, Run, Side};
use itertools::Itertools;

/// Settings closer than this are as good as each other.
const TIE: f64 = 1.05;

/// The runs that compete: those that differ only in what an application is free to choose.
pub fn job_of(run: &Run) -> String {
    let place = |side| if run.settings.memory_of(side).is_on_gpu() { "GPU" } else { "host" };
    let cache = match run.settings.cache {
        Some(Cache::Cold) => ", cold",
        Some(Cache::Touched) => ", touched",
        _ => "",
    };
    format!("{}, {} to {}{cache}", run.benchmark, place(Side::Source), place(Side::Destination))
}

/// More is better, in either unit.
fn speed(run: &Run, value: f64) -> f64 {
    if run.unit.more_is_better() { value } else { 1.0 / value }
}

/// One size of one job. `finalists` are indices of runs, the plainest first.
pub struct Final {
    pub size: u64,
    pub finalists: Vec<(usize, Vec<f64>)>,
}

/// For each job and size: the plainest setting and the two fastest, to be measured again.
pub fn finals(runs: &[Run]) -> Vec<Final> {
    let jobs = runs.iter().map(job_of).unique().collect_vec();
    let of_job = |job: String| {
        let rivals = runs.iter().positions(|run| job_of(run) == job).collect_vec();
        let plainest =
            rivals.iter().copied().min_by_key(|&run| runs[run].settings.traffic_flags().len());
        let at = move |(index, row): (usize, &Row)| {
            let pace = |&run: &usize| speed(&runs[run], runs[run].rows[index].value);
            let fastest =
                rivals.iter().copied().sorted_by(|a, b| pace(b).total_cmp(&pace(a))).take(2);
            let finalists = plainest.into_iter().chain(fastest).unique();
            Final { size: row.size, finalists: finalists.map(|run| (run, Vec::new())).collect() }
        };
        runs[plainest.unwrap_or(0)].rows.iter().enumerate().map(at).collect_vec()
    };
    jobs.into_iter().flat_map(of_job).collect()
}

/// Judges by the second measurements alone, since the first favours the lucky. Among settings
/// that tie, the last size's winner stays, and otherwise the plainest wins.
pub fn best(runs: &[Run], finals: &[Final]) -> Vec<Best> {
    let mut winners: Vec<(usize, u64, f64, f64)> = Vec::new();
    for Final { size, finalists } in finals {
        let results = finalists.iter().map(|(run, values)| (*run, median(values))).collect_vec();
        let pace = |&(run, value): &(usize, f64)| speed(&runs[run], value);
        let top = results.iter().map(pace).fold(0.0, f64::max);
        let mut tied = results.iter().filter(|result| pace(result) * TIE >= top);
        let holder =
            tied.clone().find(|result| winners.last().is_some_and(|last| last.0 == result.0));
        if let Some(winner) = holder.or(tied.next()) {
            winners.push((winner.0, *size, winner.1, (pace(winner) / pace(&results[0])).ln()));
        }
    }
    let range = |wins: &[(usize, u64, f64, f64)]| {
        let (from_size, (run, to_size, value, _)) = (wins[0].1, wins[wins.len() - 1]);
        let (run, sizes) = (&runs[run], wins.iter().map(|win| win.1).join(","));
        let sizes = if wins.len() == 1 { format!("{sizes}:{sizes}") } else { sizes };
        Best {
            job: job_of(run),
            from_size,
            to_size,
            run: run.name(),
            value,
            unit: run.unit,
            speedup: mean(&wins.iter().map(|win| win.3).collect_vec()).exp(),
            command: format!("linkgauge {} -m {sizes}", run.name()),
        }
    };
    winners.chunk_by(|a, b| a.0 == b.0).map(range).collect()
}

/// The fastest way of packing for each layout and size. Runs of one layout are adjacent.
pub fn of_layouts(runs: &[Run]) -> Vec<LayoutWinner> {
    let at = |rivals: &[Run], (index, row): (usize, &Row)| {
        let ways =
            rivals.iter().filter_map(|run| Some((run.settings.packing?, run.rows[index].value)));
        let ways = ways
            .filter(|way| way.0 != Packing::Contiguous)
            .sorted_by(|a, b| a.1.total_cmp(&b.1))
            .collect_vec();
        let (&(winner, best), others) = ways.split_first()?;
        let tied = others.iter().filter(|way| way.1 <= TIE * best).map(|way| way.0).collect();
        Some(LayoutWinner { layout: rivals[0].settings.layout?, size: row.size, winner, tied })
    };
    let layouts = runs.chunk_by(|a, b| a.settings.layout == b.settings.layout);
    layouts
        .flat_map(|rivals| rivals[0].rows.iter().enumerate().filter_map(move |row| at(rivals, row)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::{Pages, Settings, Unit};

    fn run(settings: Settings, values: [f64; 3]) -> Run {
        let rows =
            (1..).zip(values).map(|(size, value)| Row { size, value, ..Row::default() }).collect();
        Run { rows, ..Run::new("bw", Unit::MegabytesPerSecond, settings) }
    }

    #[test]
    fn a_lucky_first_reading_does_not_win_and_a_tie_goes_to_the_plainest() {
        let runs = [
            run(Settings { window: Some(8), ..Settings::default() }, [900.0, 10.0, 10.0]),
            run(Settings::default(), [100.0; 3]),
            run(
                Settings { pages: Some(Pages::Huge), ..Settings::default() },
                [100.0, 200.0, 200.0],
            ),
        ];
        let truth = [[50.0; 3], [100.0; 3], [103.0, 200.0, 200.0]];
        let mut finals = finals(&runs);
        for Final { size, finalists } in &mut finals {
            finalists
                .iter_mut()
                .for_each(|(run, values)| values.push(truth[*run][*size as usize - 1]));
        }
        let best = best(&runs, &finals);
        let found = best.iter().map(|best| (best.command.as_str(), best.speedup)).collect_vec();
        assert_eq!(
            found,
            [("linkgauge bw -m 1:1", 1.0), ("linkgauge bw --pages huge -m 2,3", 2.0)]
        );
    }
}
