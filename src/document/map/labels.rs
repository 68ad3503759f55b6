//! Names for the edge of a map, where there is little room and each must still differ.

use itertools::Itertools;
use record::units::printable;

const ROOM: usize = 18;

/// Long names lose some of the ending and the beginning that all of them share, and nothing else.
pub fn short<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names = names.map(|name| printable(name).chars().collect_vec()).collect_vec();
    let (shortest, longest) = names.iter().map(Vec::len).minmax().into_option().unwrap_or_default();
    let shared = |letter: &dyn Fn(&[char], usize) -> char| {
        (0..shortest)
            .take_while(|&place| names.iter().map(|name| letter(name, place)).all_equal())
            .count()
    };
    let (start, end) =
        (shared(&|name, place| name[place]), shared(&|name, place| name[name.len() - 1 - place]));
    if longest <= ROOM || start == longest {
        return names.iter().map(String::from_iter).collect();
    }
    // The cut is at a dot or a dash, so that a number stays whole.
    let ending = &names[0][names[0].len() - end.min(shortest - start)..];
    let end = ending.len() - ending.iter().take_while(|letter| letter.is_alphanumeric()).count();
    let start = start.min((longest - end).saturating_sub(ROOM));
    let dots = |count: usize| if count > 0 { "…" } else { "" };
    let cut = |name: &Vec<char>| {
        format!("{}{}{}", dots(start), String::from_iter(&name[start..name.len() - end]), dots(end))
    };
    names.iter().map(cut).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_keep_what_tells_them_apart() {
        let short = |names: &[&str]| super::short(names.iter().copied());
        assert_eq!(short(&["h1.site", "h2.site"]), ["h1.site", "h2.site"]);
        assert_eq!(
            short(&["n10.cluster.example.org", "n20.cluster.example.org"]),
            ["n10…", "n20…"]
        );
        let long = ["compute-permanent-node-rack7-001", "compute-permanent-node-rack7-002"];
        assert_eq!(short(&long), ["…ent-node-rack7-001", "…ent-node-rack7-002"]);
        assert_eq!(short(&["aaaaaaaaaaaaaaaaaaaa", "aaaaaaaaaaaaaaaaaaaaa"]).len(), 2);
        assert_eq!(short(&["one-host-with-a-long-name"]), ["one-host-with-a-long-name"]);
    }
}
