//! Tidy CSV: one line for each size. New columns are only ever added at the end.

use crate::{Dating, Environment, Record, Row, Run, Side, keyword};
use std::fmt::{Display, Write};

pub const SIZE_COLUMNS: &str = "benchmark,size,value,unit,ci_low,ci_high,samples,batch_means,min,median,max,\
    iterations,window,precision_met,valid,message_rate,transmit_size,copy_mb_s,slow_end_percentiles,\
    sender,receiver,buffers,datatype,pages,cache,staged,run,hosts,mpi_library,labels,source,dated_by,time";
pub const ORIGIN_COLUMNS: &str = "dated_by,time,source,labels";

/// The file that a record was read from, if any.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub name: &'a str,
    pub dating: Option<Dating>,
}

impl Origin<'_> {
    fn dating_cells(self, job: &Environment) -> [String; 2] {
        let dating = job.dating().or(self.dating);
        [optional(dating.map(|own| own.by)), optional(dating.map(|own| own.time))]
    }

    pub fn cells(self, job: &Environment) -> Vec<String> {
        [self.dating_cells(job), [text(self.name), text(&job.label_list())]].concat()
    }
}

pub fn rows(record: &Record, run: &Run, rows: &[Row], origin: Origin) -> String {
    let (environment, settings) = (record.environment_of(run), &run.settings);
    let benchmark = line([text(&run.benchmark)]);
    // An OSU log of a GPU run may not say where the buffers were.
    let known = settings.memory.is_some()
        || settings.accelerator.is_none()
        || environment.mpi_library.is_some();
    let memory = |side| if known { keyword(settings.memory_of(side)) } else { String::new() };
    let [dated_by, time] = origin.dating_cells(environment);
    let tail = line([
        memory(Side::Source),
        memory(Side::Destination),
        optional(settings.buffers.map(keyword)),
        optional(settings.datatype.map(keyword)),
        optional(settings.pages.map(keyword)),
        optional(settings.cache.map(keyword)),
        settings.staged.to_string(),
        text(&run.name()),
        text(&environment.hosts().join(" ")),
        text(environment.mpi_library.as_deref().unwrap_or_default()),
        text(&environment.label_list()),
        text(run.source.as_deref().unwrap_or(origin.name)),
        dated_by,
        time,
    ]);
    let mut out = String::new();
    for row in rows {
        out += benchmark.trim_end();
        let _ = write!(out, ",{},{},{},", row.size, row.value, run.unit.symbol());
        cells(&mut out, [row.ci_low, row.ci_high]);
        cells(&mut out, [row.samples]);
        cells(&mut out, [row.samples.map(|_| row.batch_means)]);
        cells(&mut out, [row.min, row.median, row.max]);
        cells(&mut out, [row.iterations, row.window.or(settings.window).map(|n| n as u64)]);
        cells(&mut out, [row.precision_met, row.valid]);
        cells(&mut out, [row.message_rate]);
        cells(&mut out, [row.transmit_size]);
        cells(&mut out, [row.copy_mb_s]);
        let tails = row.percentiles.iter();
        let tails = tails.filter_map(|tail| Some(format!("P{}={}", tail.percent, tail.slow_end?)));
        cells(&mut out, [Some(tails.collect::<Vec<_>>().join(" "))]);
        out += &tail;
    }
    out
}

/// Numbers need no quoting, and there are millions of them in an archive of logs.
fn cells<T: Display>(out: &mut String, values: impl IntoIterator<Item = Option<T>>) {
    for value in values {
        value.inspect(|value| _ = write!(out, "{value}"));
        out.push(',');
    }
}

pub fn line(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(cells).expect("writing to memory");
    String::from_utf8(writer.into_inner().expect("writing to memory")).expect("cells are text")
}

/// Text from a user or a file, which must be no formula to a spreadsheet and no command to a terminal.
pub fn text(cell: &str) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
    let mut text = String::from(if is_formula { "'" } else { "" });
    for letter in cell.chars() {
        match letter.is_control() && !matches!(letter, '\n' | '\t') {
            true => text.extend(letter.escape_default()),
            false => text.push(letter),
        }
    }
    text
}

pub fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
