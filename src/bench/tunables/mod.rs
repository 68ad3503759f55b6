//! The settings of MPI libraries that can sit at a protocol switch, or are worth a trial.

use host::advice::{Layer, Library};
use itertools::Itertools;
use record::units::parse_bytes;
use record::{Run, Variables};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LibraryKind {
    /// With its own transports, and not UCX.
    OpenMpi,
    #[serde(rename = "open-mpi-4")]
    OpenMpi4,
    #[serde(rename = "open-mpi-5")]
    OpenMpi5,
    Ucx,
    Libfabric,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Path {
    SharedMemory,
    Tcp,
    Rdma,
    /// Either of those two.
    Network,
}

/// One variable, and where it has a say. A condition that is left out always holds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tunable {
    pub library: Option<LibraryKind>,
    pub path: Option<Path>,
    /// Only with a buffer on a GPU.
    pub gpu: bool,
    pub variable: String,
    /// They get the same value.
    pub also: Vec<String>,
    #[serde(deserialize_with = "words")]
    pub values: Vec<String>,
    /// Its values are the names of the NICs, each alone and all together.
    pub each_nic: bool,
    /// The protocol changes at this multiple of its value in bytes, less a header.
    pub switches_at: Option<f64>,
    /// What takes its value in bytes of memory.
    pub memory_for: Option<String>,
}

/// People write numbers without quotes.
fn words<'a, D: serde::Deserializer<'a>>(input: D) -> Result<Vec<String>, D::Error> {
    let word = |value| match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(flag) => Ok(flag.to_string()),
        _ => Err(serde::de::Error::custom("each of the values must be a word or a number")),
    };
    Vec::deserialize(input)?.into_iter().map(word).collect()
}

/// What a pair's messages pass through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Route {
    pub library: Library,
    pub path: Path,
    pub on_gpu: bool,
}

impl Route {
    /// `run` must have its evidence.
    pub fn of(library: Library, run: &Run, spans_hosts: bool) -> Self {
        let path = match run.transport.as_ref().is_some_and(|own| own.used_tcp()) {
            true => Path::Tcp,
            false if spans_hosts => Path::Rdma,
            false => Path::SharedMemory,
        };
        let has_gpu = run.settings.memory.iter().flatten().any(|kind| kind.is_on_gpu());
        Self { library, path, on_gpu: has_gpu && !run.settings.staged }
    }

    pub fn in_words(&self) -> &'static str {
        match self.path {
            Path::SharedMemory => "shared memory",
            Path::Tcp => "TCP",
            Path::Rdma | Path::Network => "RDMA",
        }
    }
}

/// An eager limit counts the message's header, so its values lie 128 bytes above a power of two.
pub fn built_in() -> Vec<Tunable> {
    serde_json::from_str(include_str!("built_in.json")).expect("a test reads it")
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|own| own.is_ascii_alphanumeric() || own == '_')
}

/// Whether a library would tell the value of a variable of this name, if it had one.
pub fn can_be_read_back(name: &str) -> bool {
    ["OMPI_MCA_", "MPIR_CVAR_", "UCX_"].iter().any(|prefix| name.starts_with(prefix))
}

/// A library may print a size in another form, or once for each of its uses, as in `intra:8K,inter:8K`.
pub fn as_bytes(value: &str) -> Option<u64> {
    let parts = value.split(',').map(|part| {
        parse_bytes(part.trim_start_matches("intra:").trim_start_matches("inter:")).ok()
    });
    parts.collect::<Option<Vec<_>>>()?.into_iter().all_equal_value().ok()
}

pub fn are_same(a: &str, b: &str) -> bool {
    let flag = |word: &str| match &*word.to_lowercase() {
        "true" | "yes" | "y" | "on" => Some(1),
        "false" | "no" | "n" | "off" => Some(0),
        word => as_bytes(word),
    };
    a.eq_ignore_ascii_case(b) || flag(a).is_some_and(|number| Some(number) == flag(b))
}

impl Tunable {
    pub fn applies_to(&self, Route { library, path, on_gpu }: &Route) -> bool {
        let is_loaded = |kind| match (kind, library.layer, library.open_mpi) {
            (LibraryKind::OpenMpi, Layer::Ob1, _) => true,
            (LibraryKind::OpenMpi4, Layer::Ob1, major) => major <= Some(4),
            (LibraryKind::OpenMpi5, Layer::Ob1, major) => major >= Some(5),
            (LibraryKind::Ucx, Layer::Ucx, _) | (LibraryKind::Libfabric, Layer::Libfabric, _) => {
                true
            }
            _ => false,
        };
        let is_taken = |own| own == *path || (own == Path::Network && *path != Path::SharedMemory);
        self.library.is_none_or(is_loaded)
            && self.path.is_none_or(is_taken)
            && (*on_gpu || !self.gpu)
    }

    /// Those that differ from the `present` value. `nics` are those that both ends have.
    pub fn candidates(&self, present: Option<&str>, nics: &[String]) -> Vec<Variables> {
        let mut values = self.values.clone();
        if self.each_nic && nics.len() > 1 {
            values.extend(nics.iter().cloned().chain([nics.join(",")]));
        }
        values.retain(|value| !present.is_some_and(|present| are_same(present, value)));
        let names = || [&self.variable].into_iter().chain(&self.also);
        values
            .iter()
            .map(|value| names().map(|name| (name.clone(), value.clone())).collect())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_route_gets_its_own_librarys_variables() {
        let names = |open_mpi, layer, path| {
            let route = Route { library: Library { open_mpi, layer }, path, on_gpu: false };
            built_in()
                .into_iter()
                .filter(|own| own.applies_to(&route))
                .map(|own| own.variable)
                .join(" ")
        };
        let has = |names: String, wanted: &str, unwanted: &str| {
            names.contains(wanted) && !names.contains(unwanted)
        };
        assert!(has(names(Some(4), Layer::Ob1, Path::SharedMemory), "vader_eager", "btl_sm"));
        assert!(has(names(Some(5), Layer::Ob1, Path::Tcp), "tcp_if_include", "btl_sm"));
        assert!(has(names(Some(4), Layer::Ucx, Path::Rdma), "UCX_NET_DEVICES", "OMPI"));
        assert!(built_in().iter().all(|own| is_variable_name(&own.variable)));
    }

    #[test]
    fn a_value_is_the_same_in_the_librarys_own_spelling() {
        assert!(
            are_same("65536", "64K")
                && are_same("8192", "intra:8K,inter:8K")
                && are_same("1", "true")
        );
        assert!(!are_same("8192", "intra:8K,inter:auto") && !are_same("xpmem", "cma"));
        assert!(!are_same("mlx5_0:1", "mlx5_1:1") && !are_same("host:4M", "cuda:4M"));
    }
}
