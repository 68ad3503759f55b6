//! The hosts of results whose tools name them differently.

use itertools::Itertools;
use record::host_list::without_domain;
use std::collections::HashMap;

/// One name for each host, whatever case and domain a tool gave it.
pub struct Names(HashMap<String, String>);

impl Names {
    pub fn new<'a>(all: impl Iterator<Item = &'a str>) -> Self {
        let short = |name: &&str| {
            if name.contains('/') { name.to_string() } else { without_domain(name).to_lowercase() }
        };
        let mut names = HashMap::new();
        for forms in all.unique().sorted().into_group_map_by(short).into_values() {
            // Hosts may differ only in their domain.
            let are_one = forms
                .iter()
                .filter(|own| own.contains('.'))
                .map(|own| own.to_lowercase())
                .all_equal();
            let shortest = forms.iter().min_by_key(|own| own.len()).expect("there is one");
            names.extend(
                forms
                    .iter()
                    .map(|own| (own.to_string(), if are_one { shortest } else { own }.to_string())),
            );
        }
        Self(names)
    }

    pub fn of<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }
}
