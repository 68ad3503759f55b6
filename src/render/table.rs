//! OSU's tables: that of 2013, and that of 7.4.

use super::{Format, Style};
use crate::bench::{self, Benchmark, Heading};
use crate::results::{Element, MemoryKind, Row, Run, Settings, Unit, keyword};

const SIZE_WIDTH: usize = 10;

pub struct Table<'a> {
    benchmark: &'static Benchmark,
    settings: &'a Settings,
    style: &'a Style,
    osu7: bool,
}

type Column<'a> = (String, Box<dyn Fn(&Row) -> String + 'a>);

impl<'a> Table<'a> {
    pub fn new(run: &'a Run, style: &'a Style) -> Self {
        let benchmark = bench::find(&run.benchmark).expect("a measured run is in the registry");
        Self { benchmark, settings: &run.settings, style, osu7: style.format == Format::Osu7 }
    }

    /// `first` is false for the later datatypes of one launch.
    pub fn header(&self, first: bool) -> String {
        let labels = self.columns().into_iter().map(|(label, _)| label);
        let lines = if self.osu7 { self.osu7_lines(first) } else { self.classic_lines() };
        lines.into_iter().flatten().map(|line| line + "\n").collect::<String>()
            + &self.line("# Size", labels)
    }

    pub fn row(&self, row: &Row) -> String {
        self.line(&row.size.to_string(), self.columns().into_iter().map(|(_, cell)| cell(row)))
    }

    fn title(&self, title: &str) -> String {
        let suffix =
            self.settings.accelerator.map(|kind| format!("-{}", keyword(kind).to_uppercase()));
        format!("# {}", title.replace("{}", &suffix.unwrap_or_default()))
    }

    fn classic_lines(&self) -> Vec<Option<String>> {
        let settings = self.settings;
        let [source, destination] = self.places();
        let buffers = (settings.accelerator.is_some() || settings.memory.is_some())
            .then(|| format!("# Send Buffer on {source} and Receive Buffer on {destination}"));
        let datatype = settings.datatype.map(datatype_line);
        vec![Some(self.title(self.benchmark.title)), buffers, datatype]
    }

    fn osu7_lines(&self, first: bool) -> Vec<Option<String>> {
        let title = Some(self.title(self.benchmark.title) + " v7.4");
        let datatype = Some(datatype_line(self.settings.datatype.unwrap_or(Element::Char)));
        match self.benchmark.heading {
            Heading::PointToPoint if first => vec![Some(String::new()), title, datatype],
            Heading::PointToPoint => vec![datatype],
        }
    }

    fn places(&self) -> [String; 2] {
        let place =
            |kind: MemoryKind| format!("{} ({})", kind.noun().to_uppercase(), keyword(kind));
        self.settings.memory.unwrap_or([MemoryKind::Host; 2]).map(place)
    }

    fn columns(&self) -> Vec<Column<'_>> {
        let benchmark = self.benchmark;
        let label = if self.osu7 { benchmark.osu7_label } else { benchmark.label };
        let mut columns = vec![self.figure(label.into(), |row| Some(row.value))];
        if self.style.split {
            for (way, label) in ["0 to 1 (MB/s)", "1 to 0 (MB/s)"].into_iter().enumerate() {
                columns.push(self.figure(label.into(), move |row| Some(row.each_way?[way])));
            }
        }
        if self.settings.validation {
            let cell = |row: &Row| if row.valid == Some(true) { "Pass" } else { "Fail" }.into();
            columns.push(("Validation".into(), Box::new(cell)));
        }
        for (index, percent) in self.settings.percentiles.iter().enumerate() {
            let (osu7, unit) = (self.osu7, benchmark.unit);
            let label = match unit {
                _ if !osu7 => format!("P{percent} Slow ({})", unit.symbol()),
                Unit::Microseconds => format!("P{percent} Tail Lat(us)"),
                Unit::MegabytesPerSecond => format!("P{percent} Tail BW(MB/s)"),
            };
            columns.push(self.figure(label, move |row| {
                let tail = row.percentiles.get(index)?;
                if osu7 { tail.osu } else { tail.slow_end }
            }));
        }
        columns
    }

    fn figure(&self, label: String, pick: impl Fn(&Row) -> Option<f64> + 'static) -> Column<'_> {
        (label, Box::new(move |row| super::text::decimal(pick(row), self.style.decimals)))
    }

    fn line(&self, first: &str, cells: impl Iterator<Item = String>) -> String {
        let width = self.style.field_width.unwrap_or(if self.osu7 { 18 } else { 20 });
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
}

fn datatype_line(element: Element) -> String {
    format!("# Datatype: {}.", keyword(element).to_uppercase())
}
