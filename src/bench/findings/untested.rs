//! Ports of the fabric that a job left unused.

use super::facts::JobFacts;
use itertools::Itertools;
use record::units::some_of;
use record::{Code, Finding, Hardware, Port, UntestedPort, host_list, spoken};

/// `used` gives the ports that took a host's messages, and `command` is the job's.
pub fn ports<'a>(
    job: JobFacts,
    used: impl Fn(&str) -> Vec<&'a str>,
    command: &[String],
) -> (Vec<UntestedPort>, Option<Finding>) {
    let hosts = job.hardware.iter().filter(|_| job.spans_hosts());
    let hosts = hosts
        .map(|host| (host, idle(host, &used(&host.host)), used(&host.host).len()))
        .collect_vec();
    let by_name = |is_listed: fn(&Hardware, &String) -> bool| {
        let ports = hosts.iter().flat_map(|(host, idle, _)| {
            idle.iter().filter(move |own| is_listed(host, own)).map(|own| (own, host.host.clone()))
        });
        let ports = ports.into_group_map().into_iter().sorted();
        ports.map(|(name, hosts)| UntestedPort { name: name.clone(), hosts }).collect_vec()
    };
    let wanted = by_name(|host, port| !host.ruled_out.contains(port));
    let named = |own: &UntestedPort| {
        format!(
            "{} of {}",
            spoken(&own.name),
            host_list::compress(own.hosts.iter().map(String::as_str))
        )
    };
    let finding = (!wanted.is_empty()).then(|| {
        let most = hosts
            .iter()
            .map(|(host, idle, used)| {
                used + idle.iter().filter(|own| !host.ruled_out.contains(own)).count()
            })
            .max()
            .unwrap_or(1);
        let launch =
            job.launcher.on_each(most, &hosts.iter().map(|own| &*own.0.host).collect_vec());
        Code::UntestedPorts.warning(format!(
            "no message took {}; to test every NIC, run `{launch} {}` with your other launch options, or choose fewer with --rail",
            some_of(&wanted.iter().map(named).collect_vec()),
            shell_words::join(command)
        ))
    });
    (by_name(|_, _| true), finding)
}

fn idle(host: &Hardware, used: &[&str]) -> Vec<String> {
    let is_used = |name: &String| {
        used.iter().any(|own| {
            own == name
                || host
                    .port(own)
                    .is_some_and(|port| port.is_rdma() && port.name == *own && port.is_called(name))
        })
    };
    let mut rails = host.rails.clone();
    // Without counters, as in a container, nothing shows which of them was taken.
    let has_counters = |name: &String| host.port(name).is_some_and(|own| own.traffic.is_some());
    if used.is_empty() && rails.len() == 1 && !has_counters(&rails[0]) {
        return Vec::new();
    }
    // The library knows better than we do which network is meant.
    if let Some(taken) = used.first().filter(|_| !rails.iter().any(is_used)) {
        let is_like = |port: &&Port| {
            port.is_active()
                && port.is_rdma()
                && host.port(taken).is_some_and(|own| own.name == *taken && own.is_like(port))
        };
        rails = host.ports.iter().filter(is_like).map(|own| own.name.clone()).collect();
    }
    rails.retain(|own| !is_used(own));
    rails
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::examples::{open_mpi, ranks};
    use helpers::assert_warning;
    use helpers::ports::{ethernet, host};

    fn found(used: &[&str], ruled_out: &[&str]) -> (usize, Option<Finding>) {
        let hardware = ["h1", "h2"].map(|name| {
            let mut own = host(name, 3);
            own.rails = own.ports.iter().map(|port| port.name.clone()).collect();
            own.ports.push(ethernet(0));
            Hardware { ruled_out: ruled_out.iter().map(|&own| own.into()).collect(), ..own }
        });
        let ranks = ranks(&[("h1", "0"), ("h2", "0")]);
        let command = ["linkgauge", "scan", "--label", "a=b c"].map(String::from);
        let (ports, finding) = ports(
            JobFacts { hardware: &hardware, ..open_mpi(&ranks) },
            |_| used.to_vec(),
            &command,
        );
        (ports.len(), finding)
    }

    #[test]
    fn a_port_that_was_left_out_is_a_doubt_unless_the_user_did_that() {
        let line = "`mpirun -np 6 --host h1:3,h2:3 linkgauge scan --label 'a=b c'`";
        assert_warning(found(&["mlx5_0:1"], &[]).1, "untested-ports", &["mlx5_2 of h[1-2]", line]);
        assert_eq!(found(&["mlx5_0:1"], &["mlx5_1:1", "mlx5_2:1"]), (2, None));
        assert_eq!(found(&["mlx5_0:1", "mlx5_1:1", "mlx5_2:1"], &[]), (0, None));
        // As over NVLink between the hosts.
        assert_eq!(found(&[], &[]).0, 3);
    }
}
