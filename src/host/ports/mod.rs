//! What is wrong with a host's ports, by their description alone. docs/diagnosis.md has the rules.

mod across_hosts;
pub mod ceiling;
pub mod counts;
pub mod expectations;
pub mod fabric;
pub mod one_host;
pub mod pcie;
pub mod text;
pub mod vanished;

pub use across_hosts::in_job;

use record::{Code, Level, Port, PortState};

/// One thing about one port or GPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub code: Code,
    pub certainty: Certainty,
    pub part: String,
    /// Completes a sentence that begins with the part.
    pub evidence: String,
    pub fix: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It explains a figure, and is most likely meant.
    Remark,
    /// The host may have been built so.
    Doubt,
    Certain,
}

impl Certainty {
    fn certain_if(is_certain: bool) -> Self {
        if is_certain { Self::Certain } else { Self::Doubt }
    }

    pub fn level(self) -> Level {
        if self == Self::Remark { Level::Note } else { Level::Warning }
    }
}

impl Fault {
    fn down(port: &Port, certainty: Certainty, beside: &str) -> Self {
        let (state, fix) = match port.state {
            PortState::Initializing => {
                ("has a link but is not active", "check that a subnet manager runs on its fabric")
            }
            _ => ("is down", "check the cable and the switch port, and that the port is enabled"),
        };
        let (part, evidence) = (port.name.clone(), format!("{state}{beside}"));
        Self { code: Code::PortDown, certainty, part, evidence, fix }
    }

    fn degraded(port: &Port, certainty: Certainty, beside: &str) -> Self {
        Self {
            code: Code::PortDegraded,
            certainty,
            part: port.name.clone(),
            evidence: format!("runs at {}{beside}", port.rate_in_words().unwrap_or_default()),
            fix: "reseat or replace the cable, and check the speed that the switch port allows",
        }
    }
}
