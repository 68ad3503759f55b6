//! OSU's tables: that of 2013, and that of 7.4.

use super::style::Style;
use record::catalog::{self, Benchmark, Heading, Parameter};
use record::columns::decimal;
use record::formats::Format;
use record::units::printable;
use record::{Element, Environment, Hidden, MemoryKind, Row, Run, Settings, Unit, keyword};

const SIZE_WIDTH: usize = 10;

pub struct Table<'a> {
    benchmark: &'static Benchmark,
    settings: &'a Settings,
    style: &'a Style,
    osu7: bool,
}

impl<'a> Table<'a> {
    pub fn new(run: &'a Run, style: &'a Style) -> Self {
        let benchmark = catalog::find(&run.benchmark).expect("a measured run is in the registry");
        Self { benchmark, settings: &run.settings, style, osu7: style.format == Format::Osu7 }
    }

    /// `first` is false for the later datatypes of one launch.
    pub fn header(&self, first: bool, job: &Environment) -> String {
        let labels = self.columns(&Row::default()).into_iter().map(|(label, _)| label);
        let mut lines = if self.osu7 { self.osu7_lines(first) } else { self.classic_lines() };
        lines.push(
            (self.settings.staged && first).then(|| "# Staged through pinned host buffers".into()),
        );
        let nccl = || {
            job.nccl_with_settings().map_or("of an unknown version".into(), |own| printable(&own))
        };
        lines.push(self.settings.via.filter(|_| first).map(|_| format!("# Via NCCL: {}", nccl())));
        lines.into_iter().flatten().map(|line| line + "\n").collect::<String>()
            + &self.line("# Size", labels, None)
    }

    pub fn row(&self, row: &Row) -> String {
        // osu_latency_mp prints its value in a narrower column.
        let narrow = self.osu7 && self.settings.forks.is_some() && !self.settings.validation;
        let cells = self.columns(row).into_iter().map(|(_, cell)| cell);
        self.line(&row.size.to_string(), cells, narrow.then_some(10))
    }

    pub fn title(&self) -> String {
        let suffix =
            self.settings.accelerator.map(|kind| format!("-{}", keyword(kind).to_uppercase()));
        let (title, version) = if self.osu7 {
            (self.benchmark.osu7_title(), " v7.4")
        } else {
            (self.benchmark.title, "")
        };
        format!("# {}{version}", title.replace("{}", &suffix.unwrap_or_default()))
    }

    fn classic_lines(&self) -> Vec<Option<String>> {
        let settings = self.settings;
        let [source, destination] = self.places(keyword);
        let buffers = (settings.accelerator.is_some() || settings.memory.is_some())
            .then(|| format!("# Send Buffer on {source} and Receive Buffer on {destination}"));
        vec![
            Some(self.title()),
            buffers,
            self.helpers(),
            self.set_up(),
            settings.datatype.map(datatype_line),
        ]
    }

    fn osu7_lines(&self, first: bool) -> Vec<Option<String>> {
        let (title, datatype) = (Some(self.title()), Some(datatype_line(self.settings.element())));
        match self.benchmark.heading {
            Heading::OneSidedBrief => vec![title, self.set_up()],
            Heading::OneSided => {
                let [first, second] = self.places(|kind| keyword(kind)[..1].to_owned());
                let memory = format!("# Rank 0 Memory on {first} and Rank 1 Memory on {second}");
                vec![title, self.set_up(), datatype, self.settings.accelerator.map(|_| memory)]
            }
            _ if !first => vec![datatype],
            Heading::Pairs => vec![title, self.set_up(), datatype],
            _ => vec![self.helpers(), Some(String::new()), title, self.set_up(), datatype],
        }
    }

    fn places(&self, letters: fn(MemoryKind) -> String) -> [String; 2] {
        let place =
            |kind: MemoryKind| format!("{} ({})", kind.noun().to_uppercase(), letters(kind));
        self.settings.memory.unwrap_or([MemoryKind::Host; 2]).map(place)
    }

    fn helpers(&self) -> Option<String> {
        let threads = |[send, receive]: [usize; 2]| {
            format!("# Number of Sender threads: {send} \n# Number of Receiver threads: {receive}")
        };
        let forks = |[send, receive]: [usize; 2]| {
            format!(
                "# Number of forked processes in sender: {send}\n# Number of forked processes in receiver: {receive}"
            )
        };
        self.settings.threads.map(threads).or(self.settings.forks.map(forks))
    }

    fn set_up(&self) -> Option<String> {
        match *self.settings {
            Settings { pairs: Some(pairs), window: Some(window), .. } => {
                Some(format!("# [ pairs: {pairs} ] [ window size: {window} ]"))
            }
            Settings { window_kind: Some(kind), synchronization: Some(how), .. } => Some(format!(
                "# Window creation: {}\n# Synchronization: {}",
                kind.osu_name(),
                how.osu_name()
            )),
            Settings { partitions, .. } => {
                partitions.map(|partitions| format!("# Partitions: {partitions}\t"))
            }
        }
    }

    /// The label and cell of each column.
    fn columns(&self, row: &Row) -> Vec<(String, String)> {
        let Self { benchmark, settings, style, osu7 } = *self;
        let figure = |label: &str, value| (label.to_owned(), decimal(value, style.decimals));
        let label = if osu7 { benchmark.osu7_label } else { benchmark.label };
        let mut columns = vec![figure(label, Some(row.value))];
        if benchmark.has(Parameter::Partitions) {
            let overlap = row.overlap.as_ref();
            columns = vec![
                figure("Overall(us)", overlap.map(|own| own.overall_us)),
                figure("Compute(us)", overlap.map(|own| own.compute_us)),
                columns.remove(0),
                figure("Overlap(%)", overlap.map(|own| own.percent)),
            ];
        }
        if benchmark.unit == Unit::Percent {
            columns.extend([figure("95%-low", row.ci_low), figure("95%-high", row.ci_high)]);
            for (index, label) in Hidden::LABELS.into_iter().enumerate() {
                columns.push(figure(label, row.hidden.as_ref().map(|own| own.figures()[index])));
            }
        }
        if benchmark.has(Parameter::Pairs) && !style.hide_rate {
            columns.push(figure("Messages/s", row.message_rate));
        }
        if style.split {
            for (way, label) in ["0 to 1 (MB/s)", "1 to 0 (MB/s)"].into_iter().enumerate() {
                columns.push(figure(label, row.each_way.map(|ways| ways[way])));
            }
        }
        if settings.validation {
            let words =
                if osu7 && benchmark.is_atomic() { ["failed", "passed"] } else { ["Fail", "Pass"] };
            columns.push(("Validation".into(), words[usize::from(row.valid == Some(true))].into()));
        }
        for (index, percent) in settings.percentiles.iter().enumerate() {
            let label = match benchmark.unit {
                unit if !osu7 => format!("P{percent} Slow ({})", unit.symbol()),
                Unit::Microseconds | Unit::Percent => format!("P{percent} Tail Lat(us)"),
                Unit::MegabytesPerSecond => format!("P{percent} Tail BW(MB/s)"),
            };
            let tail = row.percentiles.get(index);
            columns.push(figure(
                &label,
                tail.and_then(|own| if osu7 { own.osu } else { own.slow_end }),
            ));
        }
        if settings.derived.is_some() {
            let bytes = row.transmit_size.unwrap_or(row.size);
            columns.push(("Transmit Size".into(), bytes.to_string()));
        }
        columns
    }

    fn line(
        &self,
        first: &str,
        cells: impl Iterator<Item = String>,
        mut first_width: Option<usize>,
    ) -> String {
        let usual = match self.benchmark.unit {
            Unit::Percent => 15,
            _ if self.osu7 => 18,
            _ => 20,
        };
        let mut line = format!("{first:<SIZE_WIDTH$}");
        for cell in cells {
            let width = self.style.field_width.or(first_width.take()).unwrap_or(usual);
            // Two numbers that touch would read as one.
            if cell.len() >= width && !line.ends_with(' ') {
                line.push(' ');
            }
            line += &format!("{cell:>width$}");
        }
        line + "\n"
    }
}

pub fn datatype_line(element: Element) -> String {
    format!("# Datatype: {}.", keyword(element).to_uppercase())
}
