//! Cards that an earlier run saw, and that have fallen off the bus or lost their driver.

use super::{Certainty, Fault};
use record::{Code, Hardware, Node, Port};

const GPU: &str = "GPU ";

fn parts(host: &Hardware, counts: impl Fn(&Port) -> bool) -> Vec<String> {
    let ports = host.ports.iter().filter(|port| counts(port)).map(|port| port.name.clone());
    ports.chain(host.gpus.iter().map(|gpu| format!("{GPU}{}", gpu.pci.address))).collect()
}

/// Those that were gone already stay on the list, so that an alarm lasts until they are back.
pub fn since(earlier: &Node, now: &Hardware) -> Vec<String> {
    let is_card =
        |port: &Port| port.is_meant_for_rdma() && !port.software && !port.virtual_function;
    let present = parts(now, |_| true);
    let known = [earlier.vanished.clone(), parts(&earlier.hardware, is_card)].concat();
    known.into_iter().filter(|part| !present.contains(part)).collect()
}

pub fn fault(part: &str) -> Fault {
    Fault {
        code: if part.starts_with(GPU) { Code::GpuMissing } else { Code::PortDown },
        certainty: Certainty::Certain,
        part: part.into(),
        evidence: "is gone, though an earlier run saw it".into(),
        fix: "look for it with `lspci` and in the kernel's log, or remove the state file if that is meant",
    }
}
