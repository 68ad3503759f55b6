//! Choosing the best setting for each range of sizes.

use itertools::Itertools;
use record::statistics::{mean, median};
use record::{Best, Cache, LayoutWinner, Packing, Run, Side, Unit};

/// Settings closer than this are as good as each other.
const TIE: f64 = 1.05;

/// The runs that compete: those that differ only in what an application is free to choose.
fn job_of(run: &Run) -> String {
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
    match run.unit {
        Unit::MegabytesPerSecond => value,
        Unit::Microseconds => 1.0 / value,
        // Of a transfer with as much computation beside it. Noise can take a share far above all.
        Unit::Percent => 1.0 / (200.0 - value.min(100.0)),
    }
}

/// One size of one job.
pub struct Final {
    pub size: u64,
    /// The plainest first.
    pub finalists: Vec<Finalist>,
}

pub struct Finalist {
    /// An index among the runs.
    pub run: usize,
    /// Its second measurements.
    pub values: Vec<f64>,
}

/// For each job and size: the plainest setting and the two fastest, to be measured again.
pub fn finals(runs: &[Run]) -> Vec<Final> {
    let mut finals = Vec::new();
    for job in runs.iter().map(job_of).unique() {
        let rivals = runs.iter().positions(|run| job_of(run) == job).collect_vec();
        let flag_count = |&run: &usize| runs[run].settings.traffic_flags().len();
        let plainest = rivals.iter().copied().min_by_key(flag_count).expect("a job has a run");
        for (index, row) in runs[plainest].rows.iter().enumerate() {
            let pace = |&run: &usize| speed(&runs[run], runs[run].rows[index].value);
            let fastest = rivals.iter().copied().sorted_by(|a, b| pace(b).total_cmp(&pace(a)));
            let chosen = [plainest].into_iter().chain(fastest.take(2)).unique();
            let finalists = chosen.map(|run| Finalist { run, values: Vec::new() }).collect();
            finals.push(Final { size: row.size, finalists });
        }
    }
    finals
}

struct Win {
    run: usize,
    size: u64,
    value: f64,
    /// Over the plainest setting.
    speedup: f64,
}

/// Judges by the second measurements alone, since the first favours the lucky. Among settings
/// that tie, the last size's winner stays, and otherwise the plainest wins.
pub fn best(runs: &[Run], finals: &[Final]) -> Vec<Best> {
    let pace = |finalist: &Finalist| speed(&runs[finalist.run], median(&finalist.values));
    let mut wins: Vec<Win> = Vec::new();
    for Final { size, finalists } in finals {
        let top = finalists.iter().map(pace).fold(0.0, f64::max);
        let tied = finalists.iter().filter(|finalist| pace(finalist) * TIE >= top).collect_vec();
        let last_winner = wins.last().map(|win| win.run);
        let holder = tied.iter().find(|finalist| Some(finalist.run) == last_winner);
        if let Some(winner) = holder.or(tied.first()) {
            let speedup = pace(winner) / pace(&finalists[0]);
            wins.push(Win { run: winner.run, size: *size, value: median(&winner.values), speedup });
        }
    }
    wins.chunk_by(|a, b| a.run == b.run)
        .map(|wins| best_of_range(&runs[wins[0].run], wins))
        .collect()
}

fn best_of_range(run: &Run, wins: &[Win]) -> Best {
    let (first, last) = (&wins[0], &wins[wins.len() - 1]);
    let mut sizes = wins.iter().map(|win| win.size).join(",");
    if wins.len() == 1 {
        sizes = format!("{sizes}:{sizes}");
    }
    Best {
        job: job_of(run),
        from_size: first.size,
        to_size: last.size,
        run: run.name(),
        value: last.value,
        unit: run.unit,
        speedup: mean(&wins.iter().map(|win| win.speedup.ln()).collect_vec()).exp(),
        command: format!("linkgauge {} -m {sizes}", run.name()),
    }
}

/// The fastest way of packing for each layout and size. Runs of one layout are adjacent.
pub fn of_layouts(runs: &[Run]) -> Vec<LayoutWinner> {
    let mut winners = Vec::new();
    for rivals in runs.chunk_by(|a, b| a.settings.layout == b.settings.layout) {
        winners.extend((0..rivals[0].rows.len()).filter_map(|row| fastest_packing(rivals, row)));
    }
    winners
}

fn fastest_packing(rivals: &[Run], row: usize) -> Option<LayoutWinner> {
    let time = |run: &Run| run.rows[row].value;
    let ways = rivals.iter().filter(|run| run.settings.packing != Some(Packing::Contiguous));
    let ways = ways.sorted_by(|a, b| time(a).total_cmp(&time(b))).collect_vec();
    let (best, others) = ways.split_first()?;
    let tied = others.iter().filter(|run| time(run) <= TIE * time(best));
    Some(LayoutWinner {
        layout: best.settings.layout?,
        size: best.rows[row].size,
        winner: best.settings.packing?,
        tied: tied.filter_map(|run| run.settings.packing).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::{Pages, Row, Settings};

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
                .for_each(|Finalist { run, values }| values.push(truth[*run][*size as usize - 1]));
        }
        let best = best(&runs, &finals);
        let found = best.iter().map(|best| (best.command.as_str(), best.speedup)).collect_vec();
        assert_eq!(
            found,
            [("linkgauge bw -m 1:1", 1.0), ("linkgauge bw --pages huge -m 2,3", 2.0)]
        );
    }
}
