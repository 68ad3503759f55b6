//! The record for programs.

pub mod csv;
pub mod exposition;
pub mod gauges;
pub mod json;

use strum::{EnumMessage, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// OSU's 2013 table
    #[default]
    Classic,
    /// OSU 7.4's table
    Osu7,
    /// For people: placement, intervals, spread and notes
    Wide,
    /// The whole result record
    Json,
    /// One line for each size
    Csv,
    /// Metrics for node_exporter's textfile collector
    Prometheus,
    /// What a command such as `check` prints for people
    Summary,
}
