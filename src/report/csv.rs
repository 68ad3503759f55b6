//! Any record as CSV.

use fabric::{load, scan, watch};
use pair::verify;
use record::formats::csv::{ORIGIN_COLUMNS, Origin, SIZE_COLUMNS, line, rows};
use record::{Record, Run, Via, keyword};
use std::io;

/// What a line stands for. Each kind has columns of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lines {
    Sizes,
    Links,
    Events,
    Phases,
    Families,
}

impl Lines {
    pub fn of(record: &Record) -> impl Iterator<Item = Self> {
        let kinds = [
            (Self::Sizes, !record.runs.is_empty()),
            (Self::Links, record.scan.is_some()),
            (Self::Events, record.watch.is_some()),
            (Self::Phases, record.load.is_some()),
            (Self::Families, record.verify.is_some()),
        ];
        kinds.into_iter().filter(|kind| kind.1).map(|kind| kind.0)
    }

    pub fn header(self) -> String {
        match self {
            Self::Sizes => format!("{SIZE_COLUMNS}\n"),
            Self::Links => format!("{},{ORIGIN_COLUMNS},via,rail\n", scan::csv::COLUMNS),
            Self::Events => format!("{},{ORIGIN_COLUMNS},via\n", watch::csv::EVENT_COLUMNS),
            Self::Phases => format!("{},{ORIGIN_COLUMNS}\n", load::text::COLUMNS),
            Self::Families => {
                format!("{},{ORIGIN_COLUMNS}\n", verify::text::TALLY_COLUMNS.join(","))
            }
        }
    }

    pub fn write(
        self,
        record: &Record,
        origin: Origin,
        out: &mut impl io::Write,
    ) -> io::Result<()> {
        let via = match self {
            Self::Links => record.scan.as_ref().map(|own| own.via),
            Self::Events => record.watch.as_ref().map(|own| own.via),
            _ => None,
        };
        let via = Vec::from_iter(via.map(|own| keyword(own.unwrap_or(Via::Mpi))));
        let ending = || [origin.cells(&record.environment), via.clone()].concat();
        let add = |cells: Vec<String>| out.write_all(line([cells, ending()].concat()).as_bytes());
        match self {
            Self::Sizes => record.runs.iter().map(Run::unpacked).try_for_each(|run| {
                out.write_all(rows(record, &run, &run.rows, origin).as_bytes())
            }),
            Self::Links => record.scans().try_for_each(|own| {
                let rail = record::formats::csv::text(own.rail.as_deref().unwrap_or_default());
                scan::csv::write(own, &line([ending(), vec![rail]].concat()), out)
            }),
            Self::Events => record.watch.iter().flat_map(watch::csv::events).try_for_each(add),
            Self::Phases => record.load.iter().flat_map(load::text::csv_lines).try_for_each(add),
            Self::Families => {
                record.verify.iter().flat_map(verify::text::tallies).try_for_each(add)
            }
        }
    }
}

/// Of a job that has just ended.
pub fn whole(record: &Record) -> String {
    let lines = Lines::of(record).last().unwrap_or(Lines::Sizes);
    let mut bytes = lines.header().into_bytes();
    lines.write(record, Origin::default(), &mut bytes).expect("writing to memory");
    String::from_utf8(bytes).expect("cells are text")
}
