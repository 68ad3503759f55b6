//! Lets clap read the keywords of the record, which itself knows nothing of clap.

use crate::formats::Format;
use crate::{
    Accelerator, Buffers, Cache, Code, Congestion, DataLayout, Direction, Family, MemoryKind,
    Pages, Synchronization, Transfer, Via, WindowKind,
};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use strum::{EnumMessage, VariantArray};

fn possible_value<T: Copy + EnumMessage + Into<&'static str>>(value: T) -> PossibleValue {
    let name: &str = value.into();
    let aliases = value.get_serializations().iter().filter(|&&spelling| spelling != name);
    let possible = PossibleValue::new(name).aliases(aliases);
    match value.get_documentation() {
        Some(help) => possible.help(help),
        None => possible,
    }
}

macro_rules! value_enums {
    ($($name:ty),*) => {$(
        impl ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                Self::VARIANTS
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(possible_value(*self))
            }
        }
    )*};
}

value_enums!(Buffers, Cache, Code, Congestion, DataLayout, Direction, Family);
value_enums!(MemoryKind, Pages, Synchronization, Transfer, Via, WindowKind);

impl ValueEnum for Accelerator {
    fn value_variants<'a>() -> &'a [Self] {
        Self::VARIANTS
    }

    /// Those that are not offered are read all the same, so that their refusal can name them.
    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(possible_value(*self).hide(*self == Self::Sycl))
    }
}

impl ValueEnum for Format {
    /// A command that has a summary prints it in the place of the tables.
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Classic, Self::Osu7, Self::Wide, Self::Json, Self::Csv, Self::Prometheus]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(possible_value(*self))
    }
}
