//! The ports and GPUs of every host, as a vendor asks for them.

use document::Table;
use document::html_table::table;
use host::ports::text;
use itertools::Itertools;
use maud::{Markup, html};
use record::{Hardware, host_list};

pub fn html(hosts: &[&Hardware]) -> Markup {
    let lines_of = |of_host: fn(&Hardware) -> Vec<Vec<String>>| {
        let all =
            hosts.iter().flat_map(|host| of_host(host).into_iter().map(|line| (line, &*host.host)));
        shared_by_hosts(all.collect())
    };
    let tables = [
        (text::port_heading(), lines_of(|host| host.ports.iter().map(text::port_line).collect())),
        (text::gpu_heading(), lines_of(|host| host.gpus.iter().map(text::gpu_line).collect())),
        (vec!["port".into(), "error counts before the job".into()], lines_of(error_counts)),
    ];
    html! {
        @if !tables[0].1.is_empty() || !tables[1].1.is_empty() {
            section #hardware {
                h2 { "Ports and GPUs" }
                @for (heading, lines) in tables.iter().filter(|table| !table.1.is_empty()) {
                    @let all = table(&Table::new([cells!["hosts"], heading.clone()].concat(), lines.clone(), 0..0));
                    @if lines.len() <= 24 { (all) }
                    @else { details { summary { (heading.join(", ")) " (" (lines.len()) ")" } (all) } }
                }
            }
        }
    }
}

fn error_counts(host: &Hardware) -> Vec<Vec<String>> {
    let lines = host.ports.iter().map(|port| vec![port.name.clone(), text::error_counts(port)]);
    lines.filter(|line| !line[1].is_empty()).collect()
}

/// Hosts with the same line share it, so that an odd one stands out.
fn shared_by_hosts(lines: Vec<(Vec<String>, &str)>) -> Vec<Vec<String>> {
    let groups = lines.into_iter().into_group_map().into_iter().sorted();
    let line = |(line, hosts): (Vec<String>, Vec<&str>)| {
        [vec![host_list::compress_as_they_are(hosts.into_iter().unique())], line].concat()
    };
    groups.map(line).collect()
}
