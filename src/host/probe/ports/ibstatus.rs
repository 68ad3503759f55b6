//! The RDMA ports of a sosreport, which has the output of `ibstatus` in place of their files.

use super::found::Found;
use super::verbs;
use crate::probe::kernel_files::{field, read};
use std::path::Path;

pub fn ports(root: &Path) -> Vec<Found> {
    let output = read(root.join("sos_commands/infiniband/ibstatus")).unwrap_or_default();
    let port = |section: &str| {
        let (device, rest) = section.split_once("' port ")?;
        let number = rest.split(' ').next()?;
        let fact = |key| rest.lines().find_map(|line| field(line.trim(), key));
        let fabric = verbs::fabric_by_name(device, fact("link_layer"));
        let port = verbs::described(device, number, fabric, fact("state"), fact("rate"));
        Some(Found { port, device: root.join("sys/class/infiniband").join(device).join("device") })
    };
    output.split("Infiniband device '").filter_map(port).collect()
}
