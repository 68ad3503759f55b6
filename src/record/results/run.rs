//! One table of a result record.

use super::counters::RankCounters;
use super::environment::Environment;
use super::row::{Row, Unit};
use super::settings::Settings;
use super::transport::TransportEvidence;
use super::tune::Break;
use serde::{Deserialize, Serialize, Serializer};
use serde_with::skip_serializing_none;
use std::borrow::Cow;

/// The benchmark of an imported fan-in or fan-out table, which OSU titles and labels alike.
pub const EITHER_FAN: &str = "bw_fan";

/// One table: a benchmark under one set of settings.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Run {
    /// OSU's program name without `osu_`, or another tool's test, such as `imb_pingpong`.
    pub benchmark: String,
    pub unit: Unit,
    #[serde(default)]
    pub settings: Settings,
    /// Where an imported table began, as `FILE:LINE`.
    pub source: Option<String>,
    /// Present where the file joins several jobs, and then holds in place of the file's own.
    pub environment: Option<Box<Environment>>,
    pub transport: Option<Box<TransportEvidence>>,
    /// The rate of the link in each direction, from `--link-rate` or the system.
    pub link_rate_mb_s: Option<f64>,
    /// What sets that rate, where the system gave it.
    pub limit: Option<String>,
    /// Of every rank, in rank order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<RankCounters>,
    /// The steps in its curve, where the job could ask the library what sits there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<Break>,
    pub rows: Vec<Row>,
    #[serde(skip)]
    pub packed_rows: Option<PackedRows>,
}

impl Run {
    pub fn new(benchmark: &str, unit: Unit, settings: Settings) -> Self {
        let benchmark = benchmark.to_owned();
        Self {
            benchmark,
            unit,
            settings,
            source: None,
            environment: None,
            transport: None,
            link_rate_mb_s: None,
            limit: None,
            counters: Vec::new(),
            breaks: Vec::new(),
            rows: Vec::new(),
            packed_rows: None,
        }
    }

    /// Keeps the rows in the order of their sizes.
    pub fn insert(&mut self, row: Row) {
        let place = self.rows.partition_point(|earlier| earlier.size < row.size);
        self.rows.insert(place, row);
    }

    /// From now on only `unpacked` and the serialized record have the rows.
    pub fn pack(&mut self) {
        self.packed_rows.get_or_insert_with(|| {
            let rows = std::mem::take(&mut self.rows);
            let plain: Box<[_]> = rows.iter().map(|row| (row.size, row.value)).collect();
            if rows.iter().zip(&plain).all(|(row, pair)| *row == plain_row(pair)) {
                return PackedRows::Plain(plain);
            }
            PackedRows::Json(serde_json::to_vec(&rows).expect("rows are plain data").into())
        });
    }

    pub fn unpacked(&self) -> Cow<'_, Self> {
        let rows = match &self.packed_rows {
            None => return Cow::Borrowed(self),
            Some(PackedRows::Plain(pairs)) => pairs.iter().map(plain_row).collect(),
            Some(PackedRows::Json(text)) => {
                serde_json::from_slice(text).expect("`pack` wrote them")
            }
        };
        Cow::Owned(Self { rows, packed_rows: None, ..self.clone() })
    }
}

/// Rows in a tenth of their room, for an archive of logs that is only passing through.
#[derive(Clone, Debug, PartialEq)]
pub enum PackedRows {
    /// Most tables have only sizes and values.
    Plain(Box<[(u64, f64)]>),
    Json(Box<[u8]>),
}

fn plain_row(&(size, value): &(u64, f64)) -> Row {
    Row { size, value, ..Row::default() }
}

pub(super) fn serialize_unpacked<S: Serializer>(
    runs: &[Run],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(runs.iter().map(Run::unpacked))
}
