//! What `linkgauge tune` found, and the breaks of a curve.

use super::search::is_unsettled;
use super::search::speed::{LEAST_SPEEDUP, LEAST_SPEEDUP_OF_A_ROW, NOTABLE_SPEEDUP};
use document::{Block, Document, Table};
use itertools::Itertools;
use record::columns::cells;
use record::units::{figure, long_duration, printable, size, some_of, some_sizes};
use record::{Break, Confirmation, Record, Tune, TuneTrial, TunedRow, Unit, Variables, keyword};

/// One for each size, with what it does to each benchmark.
pub fn switches(breaks: &[Break]) -> Vec<String> {
    let effect = |own: &Break| match own.factor > 1.0 {
        true => format!("{} is {:.1} times slower", own.benchmark, own.factor),
        false => format!("{} is {:.1} times faster", own.benchmark, 1.0 / own.factor),
    };
    let line = |alike: &[Break]| {
        let setting = alike[0]
            .setting
            .as_ref()
            .map(|own| format!(" ({})", printable(own)))
            .unwrap_or_default();
        format!(
            "from {} bytes on, {}{setting}",
            alike[0].from,
            alike.iter().map(effect).join(" and ")
        )
    };
    breaks.chunk_by(|a, b| a.from == b.from).map(line).collect()
}

fn assignments(settings: &Variables) -> Vec<String> {
    settings
        .iter()
        .map(|(name, value)| printable(&format!("{name}={}", shell_words::quote(value))))
        .collect()
}

fn trials(tune: &Tune) -> Table {
    let line = |trial: &TuneTrial| {
        let result = match (&trial.loss, trial.speedup) {
            (Some(loss), _) => keyword(loss.kind),
            (_, Some(speedup)) => format!("{speedup:.2}x"),
            _ => "not tried".into(),
        };
        cells![result, trial.launches.to_string(), assignments(&trial.settings).join(" ")]
    };
    Table::new(cells!["speed", "launches", "setting"], tune.trials.iter().map(line), 0..2)
}

fn gains(found: &Confirmation) -> Table {
    let figures = |row: &TunedRow| {
        cells![
            figure(row.default),
            figure(row.tuned),
            format!("{:.2}x{}", row.speedup(), if row.is_proven { "*" } else { " " })
        ]
    };
    let line = |bytes: u64| {
        let own = found
            .rows
            .iter()
            .filter(|row| row.size == bytes)
            .sorted_by_key(|row| !row.unit.is_rate());
        [size(bytes)].into_iter().chain(own.flat_map(figures)).collect_vec()
    };
    let head = cells!["size", "MB/s", "tuned", "speed ", "latency us", "tuned", "speed "];
    Table::new(head, found.rows.iter().map(|row| row.size).unique().map(line), 0..7)
}

/// The sentences that end with the answer.
fn conclusion(tune: &Tune) -> Vec<String> {
    let losses = tune.trials.iter().filter_map(|trial| {
        Some(format!(
            "{} is out: {}",
            assignments(&trial.settings).join(" "),
            printable(&trial.loss.as_ref()?.message)
        ))
    });
    let mut lines = losses.collect_vec();
    let running = tune.trials.iter().filter(|own| own.loss.is_none()).collect_vec();
    if running.iter().all(|own| own.launches == 0) {
        lines.push("No setting could be measured, so there may still be something to gain.".into());
        return lines;
    }
    let nothing = match (running.iter().all(|own| own.launches > 0), lines.is_empty()) {
        (true, true) => "There is nothing to gain",
        (true, false) => "Among the settings that ran, there is nothing to gain",
        (false, _) => "Nothing that was tried gains",
    };
    let Some(found) = tune.confirmation.as_ref().filter(|_| !tune.settings.is_empty()) else {
        lines.push(without_winner(tune, nothing));
        return lines;
    };
    let speed = overall_speed(found);
    lines.push(format!("The best setting had {speed}. A * marks a change beyond noise."));
    lines.push(price(found));
    lines.extend(tune.memory.iter().map(|own| printable(own) + "."));
    lines.extend(tune.unconfirmed.iter().map(|name| {
        format!(
            "{} reached the ranks, but the library does not tell whether it reads it.",
            printable(name)
        )
    }));
    lines
}

fn overall_speed(found: &Confirmation) -> String {
    let ([low, high], launches) = (found.speedup_range, found.launches);
    format!(
        "{:.2} times the default's speed over all sizes ({low:.2} to {high:.2}) in {launches} fresh launches of each",
        found.speedup
    )
}

/// `nothing` opens the answer where a gain is ruled out.
fn without_winner(tune: &Tune, nothing: &str) -> String {
    let undecided = |reason: String| {
        let advice = match tune.confirmation_cut_short {
            true => "Raise --time.",
            false => "Stop other work, and bind the ranks to cores.",
        };
        format!(
            "No setting is recommended, but the launches are too few or vary too much to rule out a gain: {reason}. {advice}"
        )
    };
    let open = tune.trials.iter().filter(|own| own.may_gain);
    let open = open.map(|own| assignments(&own.settings).join(" ")).collect_vec();
    let of_others =
        (!open.is_empty()).then(|| undecided(format!("there may be one in {}", some_of(&open))));
    let Some(found) = &tune.confirmation else {
        return match tune.confirmation_cut_short {
            true => "No setting is recommended, since the time ran out before the best could be confirmed.".into(),
            false => of_others.unwrap_or_else(|| format!("{nothing}: no setting was 2% faster than the default.")),
        };
    };
    let ([low, high], speed) = (found.speedup_range, overall_speed(found));
    let best = assignments(&found.settings).join(" ");
    let faster =
        found.rows.iter().filter(|row| row.is_proven && row.speedup() >= LEAST_SPEEDUP_OF_A_ROW);
    match &faster.map(|row| row.size).sorted().dedup().collect_vec()[..] {
        [] if low > 1.0 && found.speedup >= LEAST_SPEEDUP => format!(
            "No setting is recommended: the best, {best}, had {speed}, which is too little for the test of compare."
        ),
        [] if is_unsettled(found) => undecided(format!("the best, {best}, had {speed}")),
        [] => of_others.unwrap_or_else(|| {
            let beyond = if high > NOTABLE_SPEEDUP { " beyond this machine's noise" } else { "" };
            format!("{nothing}{beyond}: the best, {best}, had {speed}.")
        }),
        sizes if is_unsettled(found) => {
            undecided(format!("{best} is faster at {}, and had {speed}", some_sizes(sizes)))
        }
        sizes => format!(
            "No setting is recommended: {best} is faster at {}, but had {speed}. Give --sizes if only some matter.",
            some_sizes(sizes)
        ),
    }
}

fn price(found: &Confirmation) -> String {
    let worse = |(unit, name): (Unit, &str)| {
        let rows = found
            .rows
            .iter()
            .filter(|row| row.unit == unit && row.is_proven && row.speedup() < 1.0)
            .collect_vec();
        let worst = rows.iter().map(|row| row.speedup()).reduce(f64::min)?;
        Some(format!(
            "{name} is up to {:.1} times worse at {}",
            1.0 / worst,
            some_sizes(&rows.iter().map(|row| row.size).collect_vec())
        ))
    };
    match [(Unit::MegabytesPerSecond, "bandwidth"), (Unit::Microseconds, "latency")]
        .into_iter()
        .filter_map(worse)
        .join(", and ")
    {
        none if none.is_empty() => "No size got worse beyond noise.".into(),
        worse => format!("The price: {worse}."),
    }
}

/// For a shell.
fn to_paste(record: &Record, tune: &Tune) -> String {
    let mut text: String =
        assignments(&tune.settings).iter().map(|own| format!("export {own}\n")).collect();
    let job = &record.environment;
    let needs_flag =
        job.hosts().len() > 1 && job.launcher.as_ref().is_some_and(|own| own.contains("Open MPI"));
    let unforwarded = tune
        .settings
        .keys()
        .filter(|name| needs_flag && !name.starts_with("OMPI_"))
        .map(|name| format!("-x {}", printable(name)))
        .join(" ");
    if !unforwarded.is_empty() {
        text += &format!("# and give mpirun {unforwarded}\n");
    }
    text.extend(tune.overruled.iter().map(|name| {
        let name = printable(name.trim_start_matches("OMPI_MCA_"));
        format!(
            "# and take {name} out of the launcher's line or script, where it would overrule this\n"
        )
    }));
    text
}

fn extent(record: &Record, tune: &Tune) -> String {
    let library = record
        .environment
        .mpi_library
        .as_deref()
        .unwrap_or("MPI")
        .split(", package")
        .next()
        .unwrap_or_default();
    printable(&format!(
        "Tuned {library} over {} on {}, in {} launches and {}.",
        tune.path,
        record.environment.hosts().join(" and "),
        tune.launches,
        long_duration(tune.seconds.round())
    ))
}

pub fn document<'a>(record: &'a Record, tune: &Tune) -> Document<'a> {
    let winner = tune.confirmation.as_ref().filter(|_| !tune.settings.is_empty());
    Document::new("Tuning")
        .with(extent(record, tune))
        .with_all(switches(&tune.breaks).iter().map(|line| format!("By default, {line}.")))
        .with_all([Block::Gap, trials(tune).into(), Block::Gap])
        .with_all(winner.map(gains))
        .with_all([Block::Gap, Block::Findings(&record.findings)])
        .with_all(conclusion(tune))
        .with_all(
            winner.into_iter().flat_map(|_| [Block::Gap, Block::Commands(to_paste(record, tune))]),
        )
}

#[cfg(test)]
mod tests {
    use super::*;
    use record::{Loss, LossKind};

    /// A confirmation with this speed over all sizes, and with these proven gains at one size.
    fn confirmed(speedup: f64, speedup_range: [f64; 2], gains: &[f64]) -> Tune {
        let unit = Unit::MegabytesPerSecond;
        let row = |&tuned| TunedRow { size: 4096, unit, default: 1.0, tuned, is_proven: true };
        let rows = gains.iter().map(row).collect();
        let confirmation =
            Some(Confirmation { speedup, speedup_range, rows, ..Default::default() });
        let trials = vec![TuneTrial { launches: 4, ..Default::default() }];
        Tune { trials, confirmation, ..Tune::default() }
    }

    #[test]
    fn nothing_to_gain_is_said_only_where_the_launches_rule_a_gain_out() {
        let out = Loss { kind: LossKind::Crashed, message: String::new() };
        let out = TuneTrial { loss: Some(out), ..Default::default() };
        let idle = TuneTrial { launches: 2, speedup: Some(1.0), ..Default::default() };
        let settings = Variables::from([("A".into(), "1".into())]);
        let open = TuneTrial { settings, launches: 1, may_gain: true, ..Default::default() };
        let raced = |trials| Tune { trials, ..Tune::default() };
        for (tune, answer) in [
            (raced(vec![out.clone()]), "No setting could be measured"),
            (raced(vec![out, idle.clone()]), "Among the settings that ran"),
            (raced(vec![idle.clone()]), "There is nothing to gain"),
            (Tune { confirmation_cut_short: true, ..raced(vec![idle]) }, "the time ran out"),
            (confirmed(2.47, [0.89, 6.83], &[]), "vary too much to rule out a gain"),
            (confirmed(1.0, [0.3, 3.3], &[]), "vary too much to rule out a gain"),
            (confirmed(1.02, [0.9, 1.15], &[]), "There is nothing to gain beyond"),
            // One confirmation does not speak for the other settings.
            (raced(vec![open.clone()]), "there may be one in A=1"),
            (Tune { trials: vec![open], ..confirmed(1.0, [0.9, 1.1], &[]) }, "may be one in A=1"),
            // Only a sure loss is called the price of a gain at one size.
            (confirmed(0.77, [0.45, 1.31], &[4.0]), "to rule out a gain"),
            (confirmed(0.77, [0.7, 0.85], &[4.0]), "Give --sizes if only some matter."),
        ] {
            let last = conclusion(&tune).pop().unwrap();
            assert!(last.contains(answer), "{last}");
        }
    }
}
