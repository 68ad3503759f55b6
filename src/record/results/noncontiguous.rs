//! Settings and outcomes for data that is not in one piece.

use super::keywords::keyword_enum;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use strum::{EnumMessage, IntoStaticStr, VariantArray};

/// The datatype of `-D`. Lengths count elements.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Derived {
    Contiguous,
    Vector {
        stride: usize,
        block: usize,
    },
    Indexed {
        file: String,
        /// Tells one list of entries from another.
        checksum: u32,
        /// Each entry's displacement and length.
        #[serde(skip)]
        entries: Arc<Vec<(usize, usize)>>,
    },
}

impl std::fmt::Display for Derived {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Contiguous => write!(f, "cont"),
            Self::Vector { stride, block } => write!(f, "vect:{stride}:{block}"),
            Self::Indexed { file, .. } => {
                write!(f, "{}", shell_words::quote(&format!("indx:{file}")))
            }
        }
    }
}

impl std::str::FromStr for Derived {
    type Err = String;

    /// An index file is only named here, and read once the sizes are known.
    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, rest) = text.split_once(':').unwrap_or((text, ""));
        let numbers: Option<Vec<u32>> = rest.split(':').map(|number| number.parse().ok()).collect();
        match (kind.to_lowercase().as_str(), numbers.as_deref()) {
        ("cont", _) if rest.is_empty() => Ok(Self::Contiguous),
        ("vect", Some(&[stride, block])) if (1..=stride).contains(&block) => {
            Ok(Self::Vector { stride: stride as usize, block: block as usize })
        }
        ("indx", _) if !rest.is_empty() => {
            Ok(Self::Indexed { file: rest.into(), checksum: 0, entries: Default::default() })
        }
        _ => Err(
            "not a datatype; use cont, indx:FILE, or vect:STRIDE:BLOCK with BLOCK from 1 to STRIDE"
                .into(),
        ),
    }
    }
}

keyword_enum! {
    /// What an application sends. X is the axis along which elements are adjacent.
    #[serde(rename_all = "kebab-case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum DataLayout {
        Strided,
        Indexed,
        FaceX,
        FaceY,
        FaceZ,
        Transpose,
    }
}

keyword_enum! {
    /// How it gets into a message.
    #[serde(rename_all = "kebab-case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum Packing {
        /// The same number of bytes in one piece, for reference.
        Contiguous,
        Datatype,
        MpiPack,
        Hand,
    }
}

/// The fastest way to send one layout at one size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LayoutWinner {
    pub layout: DataLayout,
    pub size: u64,
    pub winner: Packing,
    /// Other ways within 5% of it.
    pub tied: Vec<Packing>,
}

keyword_enum! {
    #[serde(rename_all = "kebab-case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum Family {
        /// Pieces of any length, empty ones too
        List,
        /// Pieces of one length
        Equal,
        /// Blocks in up to 8 dimensions
        Strided,
        Transpose,
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, EnumMessage, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Transfer {
    Send,
    Isend,
    Put,
    Get,
    Rput,
    Rget,
}

impl Transfer {
    pub fn is_one_sided(self) -> bool {
        !matches!(self, Self::Send | Self::Isend)
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, EnumMessage, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Direction {
    OneWay,
    BothWays,
}

/// The outcome of `linkgauge verify`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Verification {
    pub seed: u64,
    /// The cases that passed.
    pub families: Vec<FamilyTally>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Verification {
    /// Adds a case that passed.
    pub fn count(&mut self, family: Family, operations: u64, microseconds: f64) {
        let Some(tally) = self.families.iter_mut().find(|tally| tally.family == family) else {
            let [min_us, mean_us, max_us] = [microseconds; 3];
            self.families.push(FamilyTally {
                family,
                cases: 1,
                operations,
                min_us,
                mean_us,
                max_us,
            });
            self.families.sort_by_key(|tally| tally.family as u8);
            return;
        };
        tally.cases += 1;
        tally.operations += operations;
        tally.min_us = tally.min_us.min(microseconds);
        tally.max_us = tally.max_us.max(microseconds);
        tally.mean_us += (microseconds - tally.mean_us) / tally.cases as f64;
    }
}

/// Times are those of a case's transfers, on its slowest rank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FamilyTally {
    pub family: Family,
    pub cases: u64,
    pub operations: u64,
    pub min_us: f64,
    pub mean_us: f64,
    pub max_us: f64,
}
