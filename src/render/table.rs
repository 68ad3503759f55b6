//! OSU's tables.

use super::Style;
use crate::bench::Benchmark;
use crate::results::{MemoryKind, Row, Run, keyword};

const SIZE_WIDTH: usize = 10;

pub fn header(benchmark: &Benchmark, run: &Run, style: &Style) -> String {
    let settings = &run.settings;
    let suffix = settings.accelerator.map(|kind| format!("-{}", keyword(kind).to_uppercase()));
    let mut text = format!("# {}\n", benchmark.title.replace("{}", &suffix.unwrap_or_default()));
    if settings.accelerator.is_some() || settings.memory.is_some() {
        let [source, destination] = settings.memory.unwrap_or([MemoryKind::Host; 2]).map(place);
        text += &format!("# Send Buffer on {source} and Receive Buffer on {destination}\n");
    }
    text + &line("# Size", &[benchmark.label.to_owned()], style)
}

pub fn row(row: &Row, style: &Style) -> String {
    line(&row.size.to_string(), &[format!("{:.*}", style.decimals, row.value)], style)
}

fn place(kind: MemoryKind) -> String {
    format!("{} ({})", kind.noun().to_uppercase(), keyword(kind))
}

fn line(first: &str, cells: &[String], style: &Style) -> String {
    let width = style.field_width.unwrap_or(20);
    let mut line = format!("{first:<SIZE_WIDTH$}");
    for cell in cells {
        // Two numbers that touch would read as one.
        if cell.len() >= width && !line.ends_with(' ') {
            line.push(' ');
        }
        line += &format!("{cell:>width$}");
    }
    line + "\n"
}
