//! The planner and diagnosis of `scan`, on a network that another process plays over stdin and stdout.
//! docs/testing.md has the protocol.

use linkgauge_diagnosis::scan::{Network, Options, Reading, Schedule, Traffic};
use linkgauge_diagnosis::{Pair, Topology};
use record::failure::Result;
use record::{Record, Scan, TopologySource, USUAL_SCAN_SIZE};
use serde_json::{Value, from_value, json};

const TIME_PER_LINK_S: f64 = 0.1;

struct Pipes {
    seconds: f64,
    rates_mb_s: Option<Vec<f64>>,
}

fn next_line() -> Value {
    let line = std::io::stdin().lines().next().expect("the other side has hung up");
    serde_json::from_str(&line.expect("it is text")).expect("each line is JSON")
}

impl Pipes {
    fn ask(&mut self, flows: &[Pair], traffic: Traffic) -> Vec<Reading> {
        let seconds: f64 = traffic.seconds(TIME_PER_LINK_S).iter().sum();
        println!("{}", json!({"flows": flows, "seconds": seconds}));
        self.seconds += seconds;
        let readings: Vec<(f32, f32)> =
            from_value(next_line()["readings"].take()).expect("two figures for each flow");
        assert_eq!(readings.len(), flows.len(), "one reading for each flow");
        readings.into_iter().map(|(mb_s, us)| Reading::undisturbed(mb_s, us)).collect()
    }
}

impl Network for Pipes {
    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        traffic: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let back = Vec::from_iter(pairs.iter().map(|&(a, b)| (b, a)));
        let readings = match traffic {
            Traffic::AtOnce { .. } => self.ask(&[pairs, &back].concat(), traffic),
            Traffic::InTurn => [self.ask(pairs, traffic), self.ask(&back, traffic)].concat(),
            Traffic::OneWay | Traffic::Brief => self.ask(pairs, traffic).repeat(2),
        };
        let both = |index: usize| [readings[index], readings[pairs.len() + index]];
        let is_alive = |both: &[Reading; 2]| both.iter().all(|own| own.bandwidth > 0.0);
        Ok((0..pairs.len()).map(|index| Some(both(index)).filter(is_alive)).collect())
    }

    fn seconds(&self) -> f64 {
        self.seconds
    }

    fn stated_mb_s(&self, host: usize) -> Option<f64> {
        Some(self.rates_mb_s.as_ref()?[host])
    }
}

fn main() {
    let mut start = next_line();
    let mut scan =
        Scan::new(from_value(start["hosts"].take()).expect("a list of names"), USUAL_SCAN_SIZE);
    let levels: Option<Vec<Vec<Value>>> =
        from_value(start["switches"].take()).expect("a list for each level");
    let name = |own: &Value| own.as_str().map_or(own.to_string(), str::to_owned);
    let levels = levels.iter().flatten().filter(|level| !level.is_empty());
    let levels = Vec::from_iter(levels.map(|level| Vec::from_iter(level.iter().map(name))));
    scan.switches = levels.first().cloned().unwrap_or_default();
    scan.topology_source = levels.first().map(|_| TopologySource::File);
    scan.fast = start["fast"] == true;
    let options = Options {
        schedule: if scan.fast { Schedule::Fast } else { Schedule::Full },
        topology: Topology::new(scan.hosts.len(), &levels),
        ..Options::default()
    };
    let rates_mb_s = from_value(start["rates_mb_s"].take()).expect("a rate for each host");
    let findings = linkgauge_diagnosis::scan::run(
        &mut Pipes { seconds: 0.0, rates_mb_s },
        &mut scan,
        &options,
    );
    if start["keep_readings"] != true {
        (scan.links, scan.lone_links, scan.rounds) = Default::default();
    }
    let findings = findings.expect("the pipes do not fail");
    let mut record = Record { scan: Some(scan), findings, ..Record::new(Default::default()) };
    record.verdict = Some(record::verdict::of(&record));
    println!("{}", json!({"record": record}));
}
