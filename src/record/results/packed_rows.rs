//! Rows in a tenth of their room, for an archive of logs that is only passing through.

use super::{Row, Run};
use serde::Serializer;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub enum PackedRows {
    /// Most tables have only sizes and values.
    Plain(Box<[(u64, f64)]>),
    Json(Box<[u8]>),
}

fn plain_row(&(size, value): &(u64, f64)) -> Row {
    Row { size, value, ..Row::default() }
}

impl Run {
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

pub fn serialize<S: Serializer>(runs: &[Run], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(runs.iter().map(Run::unpacked))
}
