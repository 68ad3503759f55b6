//! What OSU prints after its rows, or in place of them.

use super::style::Style;
use super::table::{Table, datatype_line};
use itertools::Itertools;
use record::{Record, Row, Run, catalog};

/// `mbw_mr -V`: the record has a run for each window, and the table a column.
pub fn window_grid(record: &Record, style: &Style) -> String {
    let Some(first) = record.runs.first() else { return String::new() };
    let (title, pairs) = (Table::new(first, style).title(), first.settings.pairs.unwrap_or(1));
    let mut text = format!("{title}\n# [ pairs: {pairs} ] [ window size: varied ]\n");
    text += "\n# Uni-directional Bandwidth (MB/sec)\n";
    for runs in record.runs.chunk_by(|a, b| a.settings.datatype == b.settings.datatype) {
        text += &format!("{}\n", datatype_line(runs[0].settings.element()));
        text += &grid(runs, style, |row| Some(row.value));
        if !style.hide_rate {
            text +=
                &format!("\n# Message Rate Profile\n{}", grid(runs, style, |row| row.message_rate));
        }
    }
    text
}

fn grid(runs: &[Run], style: &Style, pick: fn(&Row) -> Option<f64>) -> String {
    let line = |first: &str, cells: Vec<String>| {
        format!("{first:<7}{}\n", cells.iter().map(|cell| format!("  {cell:>10}")).join(""))
    };
    let windows = runs.iter().map(|run| run.settings.window.unwrap_or(1).to_string());
    let rows = runs[0].rows.iter().enumerate().map(|(index, row)| {
        let cell = |run: &Run| {
            record::columns::decimal(run.rows.get(index).and_then(pick), style.decimals)
        };
        line(&row.size.to_string(), runs.iter().map(cell).collect())
    });
    line("#", windows.collect()) + &rows.collect::<String>()
}

/// The last words of OSU 7.4's `-c`.
pub fn validation_summary(record: &Record) -> String {
    let Some(run) = record.runs.last().filter(|run| run.settings.validation) else {
        return String::new();
    };
    let failed = run.rows.iter().find(|row| row.valid == Some(false));
    let atomic = catalog::find(&run.benchmark).is_some_and(|benchmark| benchmark.is_atomic());
    match failed {
        Some(row) => {
            let program = record.environment.command.first().unwrap_or(&run.benchmark);
            format!(
                "DATA VALIDATION ERROR: {program} exited with status 1 on message size {}.\n",
                row.size
            )
        }
        None if atomic && !record.incomplete => {
            let (rule, count) = ("-".repeat(43), record.runs.len());
            let block = |rank| {
                format!(
                    "{rule}\nAtomic Data Validation results for Rank={rank}:\n\
                     PASSED: All {count} combinations of ops and datatypes tested passed.\n{rule}\n"
                )
            };
            block(0) + &block(1)
        }
        None => String::new(),
    }
}
