//! A scan's links, one to a line, each with the figures that were judged.

use document::map::link_states::LinkStates;
use itertools::Itertools;
use record::formats::csv;
use record::{Ends, Scan};
use std::io::{self, Write};

pub const COLUMNS: &str = "from,to,bandwidth_mb_s,latency_us,state";

/// `ending` has the last cells of every line, and the line break.
pub fn write(scan: &Scan, ending: &str, out: &mut impl Write) -> io::Result<()> {
    let quoted = |name: &str| csv::line([csv::text(name)]).trim_end().to_owned();
    let names: Vec<_> = scan.hosts.iter().map(|name| quoted(name)).collect();
    let states = LinkStates::new(scan);
    for (from, link) in scan.judged() {
        let (ends, state) =
            ([&names[from], &names[link.to()]], <&str>::from(states.of(from, link)));
        let latency = Some(link.latency).filter(|&own| own > 0.0).into_iter().format("");
        write!(out, "{},{},{},{latency},{state},{ending}", ends[0], ends[1], link.bandwidth)?;
    }
    for Ends { from, to } in &scan.dead_links {
        write!(out, "{0},{1},,,dead,{ending}{1},{0},,,dead,{ending}", quoted(from), quoted(to))?;
    }
    Ok(())
}
