//! Where the routes are unknown: the commands that show which cable is the slow one.

use document::Block;
use record::{Ends, Port, Record, Scan};

/// For the first few switches that have a slow pair and a sound one.
pub fn blocks<'a>(record: &Record, scan: &Scan) -> Vec<Block<'a>> {
    let contrasts = super::faults::distinct_groups(scan).filter_map(|own| own.contrast.as_ref());
    let explain = |[slow, sound]: &[Ends; 2]| {
        let sentence = format!(
            "{slow} is slow, and {sound} is not. The bad cable is one that only the first of these shows:"
        );
        let commands = [slow, sound].map(|own| command(record, scan, own));
        [sentence.into(), Block::Commands(commands.join("\n"))]
    };
    contrasts.take(3).flat_map(explain).collect()
}

fn command(record: &Record, scan: &Scan, Ends { from, to }: &Ends) -> String {
    let [sender, receiver] = [from, to].map(|host| port(record, scan, host));
    if let [Some(from), Some(to)] = [sender, receiver].map(|own| own?.lid) {
        return format!("ibtracert {from} {to}");
    }
    let address = receiver.and_then(|own| own.address.as_ref()).unwrap_or(to);
    shell_words::join(["ssh", from, "traceroute", "-n", &shell_words::quote(address)])
}

/// The one that carried the scan's messages.
fn port<'a>(record: &'a Record, scan: &Scan, host: &str) -> Option<&'a Port> {
    let hardware = record.environment.hardware.iter().find(|own| own.host == host)?;
    let used = scan.used_ports.iter().find(|own| own.host == host).map(|own| &own.port.name);
    hardware.port(used.or(scan.rail.as_ref()).or(hardware.rails.first())?)
}
