//! The time of each way to send each layout.

use document::{Block, Document, Table};
use itertools::Itertools;
use record::units::{self, figure};
use record::{LayoutWinner, Packing, Record, keyword};
use strum::VariantArray;

pub fn document(record: &Record) -> Document<'_> {
    let line = |LayoutWinner { layout, size, winner, tied }: &LayoutWinner| {
        let time = |&packing: &Packing| {
            let run = record.runs.iter().find(|run| {
                (run.settings.layout, run.settings.packing) == (Some(*layout), Some(packing))
            });
            run.and_then(|run| run.rows.iter().find(|row| row.size == *size))
                .map_or("-".into(), |row| figure(row.value))
        };
        let winners =
            [winner].into_iter().chain(tied).map(|&packing| keyword(packing)).join(" or ");
        [
            cells![keyword(*layout), units::size(*size)],
            Packing::VARIANTS.iter().map(time).collect(),
            vec![winners],
        ]
        .concat()
    };
    let head = cells!["layout", "size", "contiguous", "datatype", "mpi-pack", "hand", "winner"];
    Document::of_job("Fastest way to send each layout", record)
        .with(
            "One-way time in us, with packing and unpacking. A dash is a way that cannot run here."
                .to_owned(),
        )
        .with(Block::Gap)
        .with(Table::new(head, record.layouts.iter().map(line), 1..6).with_answer(&[6]))
}
