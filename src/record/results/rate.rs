//! A rate as a user gave it.

use crate::units::figure;
use serde::{Deserialize, Serialize};
use strum::Display;

/// Ranks compare only the figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Rate {
    pub mb_s: f64,
    #[serde(skip)]
    pub unit: RateUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RateUnit {
    #[strum(to_string = "kbit/s")]
    Kilobits,
    #[strum(to_string = "Mbit/s")]
    Megabits,
    #[strum(to_string = "Gbit/s")]
    Gigabits,
    #[strum(to_string = "Tbit/s")]
    Terabits,
    #[strum(to_string = "kB/s")]
    Kilobytes,
    #[strum(to_string = "MB/s")]
    Megabytes,
    #[strum(to_string = "GB/s")]
    Gigabytes,
    #[strum(to_string = "TB/s")]
    Terabytes,
}

impl RateUnit {
    pub fn times(self, number: f64) -> Rate {
        Rate { mb_s: number * self.mb_s(), unit: self }
    }

    pub fn show(self, mb_s: f64) -> String {
        format!("{} {self}", figure(mb_s / self.mb_s()))
    }

    fn mb_s(self) -> f64 {
        match self {
            Self::Kilobits => 1e-3 / 8.0,
            Self::Megabits => 1.0 / 8.0,
            Self::Gigabits => 1e3 / 8.0,
            Self::Terabits => 1e6 / 8.0,
            Self::Kilobytes => 1e-3,
            Self::Megabytes => 1.0,
            Self::Gigabytes => 1e3,
            Self::Terabytes => 1e6,
        }
    }
}
