//! The switches' forwarding tables, as `dump_fts` and `ibroute` print them and as OpenSM saves them.

use super::entries::Fault;
use crate::topology::wiring::guid_of;
use record::files::text;
use std::collections::HashMap;

/// In a table, for a LID that it lacks.
const NO_PORT: u8 = u8::MAX;
const FIX: &str = "save the whole output of dump_fts";

#[derive(Default)]
pub struct Tables {
    /// By a switch's GUID and then by LID.
    exits: HashMap<u64, Vec<u8>>,
    /// By LID, the GUID of the port that had it.
    pub owners: HashMap<u16, u64>,
}

impl Tables {
    pub fn exit(&self, switch: u64, lid: u16) -> Option<u8> {
        self.exits.get(&switch)?.get(usize::from(lid)).copied().filter(|&own| own != NO_PORT)
    }
}

pub fn parse(text: &str) -> Result<Tables, Fault> {
    let (mut tables, mut open) = (Tables::default(), None);
    for ((line, _), number) in text::lines(text).zip(1..) {
        let fault = |what: &str| Fault(Some(number), format!("{what}; {FIX}"));
        let guid_after = |key: &str| {
            let rest = line.split_once(key)?.1.trim_start();
            guid_of(rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?)
        };
        let mut words = text::trimmed(line).split_whitespace();
        match (words.next(), &mut open) {
            (Some("Unicast"), Some(_)) => {
                return Err(fault("the table before this one has no end"));
            }
            (Some("Unicast"), None) => {
                open = Some((
                    guid_after("guid").ok_or_else(|| fault("this heading has no GUID"))?,
                    Vec::new(),
                ))
            }
            (Some(lid), Some((_, exits))) if lid.starts_with("0x") => {
                let lid = u16::from_str_radix(&lid[2..], 16).ok();
                let row = lid.zip(words.next().and_then(|own| own.parse::<u8>().ok()));
                let (lid, port) = row.ok_or_else(|| fault("this is no whole row of a table"))?;
                exits.resize(exits.len().max(usize::from(lid) + 1), NO_PORT);
                exits[usize::from(lid)] = port;
                if !tables.owners.contains_key(&lid) {
                    tables.owners.extend(guid_after("portguid").map(|own| (lid, own)));
                }
            }
            (_, Some(_)) if words.any(|own| own == "dumped") => tables.exits.extend(open.take()),
            _ => {}
        }
    }
    match open {
        Some(_) => Err(Fault(None, format!("its last table has no end; {FIX}"))),
        None if tables.exits.is_empty() => Err(Fault(
            None,
            "it has no forwarding table; give the output of dump_fts, or OpenSM's opensm-lfts.dump"
                .into(),
        )),
        None => Ok(tables),
    }
}
