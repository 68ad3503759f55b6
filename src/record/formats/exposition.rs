//! Prometheus's text format, in which a repeated series spoils the whole file.

use crate::units::printable;
use itertools::Itertools;
use jiff::Timestamp;
use std::collections::BTreeMap;

/// A name, less our prefix, and its help.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gauge(pub &'static str, pub &'static str);

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Labels(BTreeMap<String, String>);

impl Labels {
    /// To Prometheus an empty value is no label.
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let name = name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let label = Some((name, printable(&value.to_string()))).filter(|label| !label.1.is_empty());
        Self(self.0.clone().into_iter().chain(label).collect())
    }

    pub fn without(&self, name: &str) -> Self {
        Self(self.0.clone().into_iter().filter(|label| label.0 != name).collect())
    }

    fn text(&self) -> String {
        let quoted = |value: &str| value.replace('\\', r"\\").replace('"', "\\\"");
        self.0.iter().map(|(name, value)| format!("{name}=\"{}\"", quoted(value))).join(",")
    }
}

/// What one result says.
#[derive(Default)]
pub struct Samples(Vec<(Gauge, Labels, f64)>);

impl Samples {
    pub fn add(&mut self, gauge: Gauge, labels: &Labels, value: impl Into<Option<f64>>) {
        let value = value.into().filter(|value| value.is_finite());
        self.0.extend(value.map(|value| (gauge, labels.clone(), value)));
    }
}

#[derive(Default)]
pub struct Metrics(BTreeMap<Labels, (Option<Timestamp>, Samples)>);

impl Metrics {
    /// Only the newest result on a subject counts, so that an old warning does not outlive it.
    pub fn report(
        &mut self,
        subject: &Labels,
        time: Option<Timestamp>,
        fill: impl FnOnce(&mut Samples),
    ) {
        if self.0.get(subject).is_none_or(|known| known.0 <= time) {
            let mut samples = Samples::default();
            fill(&mut samples);
            self.0.insert(subject.clone(), (time, samples));
        }
    }

    pub fn text(&self) -> String {
        let mut gauges: BTreeMap<Gauge, BTreeMap<&Labels, f64>> = BTreeMap::new();
        for (gauge, labels, value) in
            self.0.values().sorted_by_key(|own| own.0).flat_map(|own| &own.1.0)
        {
            gauges.entry(*gauge).or_default().insert(labels, *value);
        }
        let mut text = String::new();
        for (Gauge(name, help), series) in gauges {
            text += &format!("# HELP linkgauge_{name} {help}\n# TYPE linkgauge_{name} gauge\n");
            text.extend(
                series.iter().map(|(labels, value)| {
                    format!("linkgauge_{name}{{{}}} {value}\n", labels.text())
                }),
            );
        }
        text
    }
}
