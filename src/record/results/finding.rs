//! Reasons to doubt a number, or explanations of it.

use super::keywords::keyword;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::{EnumMessage, IntoStaticStr, VariantArray};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Finding {
    /// Stable between releases.
    pub code: String,
    #[serde(default)]
    pub level: Level,
    /// The evidence, a semicolon, and the fix.
    pub message: String,
    /// Every host at which it was seen, for a finding about single measurements.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[default]
    Warning,
    /// Sound machines show it too.
    Note,
}

/// The findings that this release can raise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    SharedCore,
    BusyCpu,
    CpuQuota,
    Stalls,
    Retransmissions,
    PortErrors,
    SaturatedCounter,
    PortDown,
    PortDegraded,
    PcieDegraded,
    FarNuma,
    GpuMissing,
    PortsUnknown,
    OtherTraffic,
    LocalPairs,
    DuplicateHostname,
    UnevenRails,
    IdleRails,
    SlowTier,
    TooNoisy,
    Disturbed,
    Unexplained,
    Drops,
    SlowThroughout,
    CutShort,
    StaleRoutes,
    Unsettled,
    Repaired,
    Congestion,
    WrongRail,
    UntestedPorts,
    SharedLimit,
    GpuPath,
    SharedGpu,
    NetworkOnOneHost,
    RdmaIdle,
    LowMemlock,
    AboveCeiling,
    Asymmetric,
    HostBuffers,
    DeviceIgnored,
    HugePagesDenied,
    FinalizeHang,
    KnownFault,
    ThreadLevel,
    Imprecise,
    Unstable,
    Dip,
    SlowSetting,
    UnevenSettings,
    OsuPatternLow,
    BelowLinkRate,
    DamagedLog,
    SkippedTable,
}

impl Code {
    pub fn warning(self, message: String) -> Finding {
        Finding { code: keyword(self), level: Level::Warning, message, hosts: Vec::new() }
    }

    pub fn note(self, message: String) -> Finding {
        Finding { level: Level::Note, ..self.warning(message) }
    }
}

impl Finding {
    pub fn is(&self, code: Code) -> bool {
        self.code == keyword(code)
    }

    pub fn at<'a>(self, hosts: impl IntoIterator<Item = &'a str>) -> Self {
        Self { hosts: hosts.into_iter().unique().map(str::to_owned).collect(), ..self }
    }

    pub fn is_warning(&self) -> bool {
        self.level == Level::Warning
    }

    /// Something outside the network took a share of a CPU or a port.
    pub fn is_disturbance(&self) -> bool {
        let codes = [Code::SharedCore, Code::BusyCpu, Code::CpuQuota, Code::OtherTraffic];
        self.is_warning() && codes.into_iter().any(|code| self.is(code))
    }

    pub fn fix(&self) -> &str {
        self.message.split_once("; ").map_or(&self.message, |(_, fix)| fix)
    }

    pub fn evidence(&self) -> &str {
        self.message.split_once("; ").map_or(&self.message, |(evidence, _)| evidence)
    }
}

impl Level {
    pub fn word(self) -> &'static str {
        if self == Self::Note { "note" } else { "warning" }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "# {}[{}]: {}", self.level.word(), self.code, self.message)
    }
}
