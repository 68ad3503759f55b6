//! On software RoCE, under a real kernel's verbs and counters. scripts/test-rdma runs this on h1 of
//! three emulated machines with two ports each, where speeds mean nothing.

#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};
use support::*;

const OF_PORTS: [&str; 5] =
    ["port-down", "port-degraded", "port-errors", "rdma-idle", "low-memlock"];

fn job(ranks: usize, arguments: &str) -> String {
    let control = if is_open_mpi() { "" } else { "-iface eth0" };
    format!("mpirun {control} -np {ranks} '{}/linkgauge' {arguments}", binaries().display())
}

/// The machines outlive a test, so `mend` runs whatever the job does.
fn with_fault(plant: &str, mend: &str, job: &str) -> String {
    format!("trap '{mend}' EXIT; {plant} || exit 125; {job}")
}

fn check(dir: &Workdir, prepare: impl Fn(&str) -> String) -> (Outcome, Value) {
    (dir.run(&prepare(&job(2, "check --output r.json"))), dir.json("r.json"))
}

fn port_warnings(record: &Value) -> Vec<&str> {
    let warnings = list(&record["findings"]).iter().filter(|finding| finding["level"] != "note");
    let codes = warnings.filter_map(|finding| finding["code"].as_str());
    codes.filter(|code| OF_PORTS.contains(code)).collect()
}

#[test]
fn data_arrives_whole_both_ways_and_one_sided() {
    let dir = Workdir::on_shared_files();
    for benchmark in ["bibw", "put_bw"] {
        let arguments = format!("{benchmark} -c -m 8,64K -W 4 -i 2 -x 1 --format wide");
        let table = dir.run(&job(2, &arguments)).ok().prints(&["The messages took: rxe", "of h2"]);
        assert_eq!((table.sizes(), table.stdout.matches("Pass").count()), (vec![8, 65536], 2));
    }
}

#[test]
fn a_sound_check_names_the_ports_of_both_ends_and_warns_of_none() {
    let (screen, record) = check(&Workdir::on_shared_files(), str::to_owned);
    let screen = screen.prints(&["RDMA (evidence", "rxe1:1 of h1", "rxe1:1 of h2"]);
    assert!(port_warnings(&record).is_empty(), "{screen}");
    for host in [0, 1].map(|host| &record["environment"]["hardware"][host]) {
        let roce = list(&host["ports"]).iter().filter(|port| port["fabric"] == "roce");
        assert_eq!(roce.filter(|port| port["state"] == "active").count(), 2, "{host}");
    }
}

#[test]
fn a_port_that_is_down_at_the_peer_is_named_by_check_and_by_node() {
    let dir = Workdir::on_shared_files();
    let node = format!("on-host h2 '{}/linkgauge' node --state /run/state", binaries().display());
    let [down, up] = ["down", "up"].map(|state| format!("on-host h2 ip link set eth2 {state}"));
    dir.run(&format!("on-host h2 rm -f /run/state; {node}")).ok();
    let (screen, record) =
        check(&dir, |job| with_fault(&down, &up, &format!("{job}; {node} >node; true")));
    screen.finds("port-down", &["rxe2:1 of h2 is down"]);
    assert_eq!(record["verdict"], "doubtful");
    assert!(dir.read("node").contains("Verdict: FAIL: rxe2:1 is down"), "{}", dir.read("node"));
    dir.run(&node).ok().prints(&["Verdict: pass"]);
}

#[test]
fn one_launch_goes_over_both_rails_and_names_the_port_that_is_down() {
    let (dir, [down, up]) = (
        Workdir::on_shared_files(),
        ["down", "up"].map(|state| format!("on-host h2 ip link set eth1 {state}")),
    );
    let scan = job(6, "scan -m 16K --rounds 1 --deadline 40 --output r.json")
        .replace("-np", "-host h1:2,h2:2,h3:2 -np");
    dir.run(&with_fault(&down, &up, &scan)).exits(3).prints(&["Port down: h2's rxe1"]);
    let scan = &dir.json("r.json")["scan"];
    assert_eq!(scan["down_ports"], json!([{"host": "h2", "port": "rxe1"}]));
    let used = |rail: usize| {
        Vec::from_iter(list(&scan["rails"][rail]["used_ports"]).iter().map(|own| &own["name"]))
    };
    assert!(used(0) == ["rxe1:1"; 2] && used(1) == ["rxe2:1"; 3], "{scan}");
}

#[test]
fn lost_packets_are_named_by_the_retry_counters() {
    let on_rails = |action: &str| format!("for port in eth1 eth2; do tc qdisc {action}; done");
    let [lose, mend] = ["add dev $port root netem loss 1%", "del dev $port root"].map(on_rails);
    let (screen, _) = check(&Workdir::on_shared_files(), |job| with_fault(&lose, &mend, job));
    let screen =
        screen.exits(2).finds("port-errors", &["had to be sent again", ":1 of h", "_err +"]);
    assert!(!screen.stdout.contains("port and cable"), "{screen}");
}

#[test]
fn a_fall_back_to_tcp_is_named() {
    let tcp = "UCX_TLS=self,tcp UCX_NET_DEVICES=eth1";
    let forwarded = "OMPI_MCA_mca_base_env_list='UCX_TLS;UCX_NET_DEVICES'";
    let script = format!("{tcp} {forwarded} {}", job(2, "bw -m 64K:64K -W 4 -i 2 -x 1"));
    Workdir::on_shared_files().run(&script).ok().finds("rdma-idle", &["RDMA port rxe1:1 is up"]);
}

/// Sends what a host has for h3 to an address that nobody has, or takes that back.
fn toward_h3(action: &str) -> String {
    let entry = |rail| {
        format!("ip neighbour {action} 10.77.{rail}.3 lladdr 02:00:00:00:00:99 dev eth{rail}")
    };
    format!("{}; {}", entry(1), entry(2))
}

fn between_h2_and_h3(action: &str) -> String {
    format!("on-host h2 \"{}\"", toward_h3(action))
}

#[track_caller]
fn assert_names_the_dead_pair(record: &Value) {
    assert_eq!(record["scan"]["dead_links"], json!([{"from": "h2", "to": "h3"}]), "{record}");
    assert_eq!(record["verdict"], "fail");
}

#[track_caller]
fn assert_has_the_other_pairs(record: &Value) {
    let peers = list(&record["scan"]["links"]).iter().map(|row| list(row).len());
    assert_eq!(Vec::from_iter(peers), [2, 1, 1], "{record}");
}

/// UCX by itself would abort after 30 s.
#[test]
fn a_scan_outlasts_a_pair_that_is_dead_from_the_start() {
    let dir = Workdir::on_shared_files();
    let scan = job(3, "scan -m 16K --deadline 35 --output r.json");
    let [cut, mend] = ["replace", "del"].map(between_h2_and_h3);
    dir.run(&with_fault(&cut, &mend, &scan)).ends_with(4, &["between h2 and h3"]);
    assert_names_the_dead_pair(&dir.json("r.json"));
    assert_has_the_other_pairs(&dir.json("r.json"));
}

#[test]
fn a_pair_that_dies_while_it_is_measured_is_saved_and_the_next_scan_does_without_it() {
    let dir = Workdir::on_shared_files();
    let mend = between_h2_and_h3("del");
    // h2 asks for h3's address only when the two become a pair.
    let once_they_meet = "ip neighbour flush to 10.77.1.3; ip neighbour flush to 10.77.2.3
        timeout 60 sh -c 'until grep -q ^10.77.[12].3.*52:54 /proc/net/arp; do sleep 0.3; done' &&
        sleep 2";
    // Software RoCE takes UCX's 7 retries for endless, where a card gives up.
    let like_a_card = "UCX_RC_RETRY_COUNT=6 OMPI_MCA_mca_base_env_list=UCX_RC_RETRY_COUNT";
    let script = format!(
        "{like_a_card} {} & on-host h2 \"{once_they_meet} && {{ {}; }}\" || exit 125
        wait $! && exit 125; {}",
        job(3, "scan -m 16K --time-per-link 3s --deadline 20 --output r.json 2>first"),
        toward_h3("replace"),
        job(3, "scan -m 16K --skip-dead r.json --output rest.json")
    );
    let rest = dir.run(&with_fault("true", &mend, &script));
    let ending = dir.read("first");
    assert!(ending.contains("no answer came between h"), "the library did not give up: {ending}");
    assert_names_the_dead_pair(&dir.json("r.json"));
    rest.exits(4).prints(&["h2 and h3 do not reach each other, as the earlier scan found"]);
    assert_has_the_other_pairs(&dir.json("rest.json"));
}

#[test]
fn a_watch_streams_over_verbs_and_ends_in_order() {
    let dir = Workdir::on_shared_files();
    let job = job(3, "watch --round 2s --duration 8s -m 4K --output r.json");
    // The emulated machines take turns on the real cores, which can look like any drop.
    dir.run(&format!("{job} || [[ $? = [23] ]]")).ok().prints(&["Watched 3 hosts for 8 s"]);
    let series = dir.json("r.json")["watch"]["series"].take();
    assert!(list(&series).iter().any(|own| number(&own["mean_mb_s"]) > 0.0), "{series}");
}
