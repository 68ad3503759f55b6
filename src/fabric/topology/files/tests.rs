use super::*;
use itertools::Itertools;

/// Each switch above these hosts, with the number of them that it has.
fn tree(text: &str, rail: Option<&str>, hosts: &str) -> String {
    let wiring = parse(text).unwrap_or_else(|Fault(line, message)| panic!("{line:?}: {message}"));
    let leaves =
        hosts.split(' ').map(|host| wiring.adapters_of(host, rail, None)[0].leaf).collect_vec();
    wiring
        .tree(&leaves)
        .switches
        .iter()
        .map(|switch| format!("{}={}", switch.name, switch.hosts.len()))
        .join(" ")
}

#[track_caller]
fn assert_refused(text: &str, line: Option<usize>, part: &str) {
    let Err(Fault(found, message)) = parse(text) else { panic!("read {text}") };
    assert!(
        found == line && message.contains(part) && message.contains("; "),
        "{found:?}: {message}"
    );
}

#[test]
fn topology_conf_reads_as_people_keep_it() {
    let text = "# racks\r\n\r\nswitchname=Leaf1 NODES=n[01-02],login.site.org LinkSpeed=100 # old\r\n\
        SwitchName = leaf2 \\\r\n  Nodes=\"N[03-08]\"\r\nSwitchName=leaf3 Nodes=other[1-9]\r\n\
        SwitchName=s1 Switches=leaf[1-3]\r\nSwitchName=s2 Switches=leaf[1-3]";
    assert_eq!(tree(text, None, "n01 login n03.site.org n08"), "Leaf1=2 leaf2=2");
}

#[test]
fn blocks_and_the_output_of_scontrol_read_too() {
    assert_eq!(
        tree("BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n3\nBlockSizes=2,4", None, "n1 n2 n3"),
        "b1=2 b2=1"
    );
    let shown = "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=l[1-2]\n\
        SwitchName=l1 Level=0 LinkSpeed=1 Nodes=n[1-2]\nSwitchName=l2 Level=0 LinkSpeed=1 Nodes=n3\n";
    assert_eq!(tree(shown, None, "n1 n2 n3"), "l1=2 l2=1");
}

#[test]
fn a_wrong_line_is_refused_with_its_number() {
    for (line, part) in [
        ("SwitchName=b Node=n3", "Node is no key"),
        ("SwitchName=b Nodes=n[3-", "not closed"),
        ("SwitchName=b Nodes=n3, n4", "'n4' is no KEY=VALUE"),
        ("SwitchName=b Nodes= LinkSpeed=1", "is no KEY=VALUE"),
        ("SwitchName=A Nodes=n3", "defined twice"),
        ("SwitchName=b Switches=a,c", "c, which is not defined"),
        ("Nodes=n3", "no SwitchName"),
        ("SwitchName=b Nodes=n[1-999999999]", "more than"),
        ("Include more.conf", "scontrol"),
    ] {
        assert_refused(&format!("# first\nSwitchName=a Nodes=n[1-2]\n{line}\n"), Some(3), part);
    }
    assert_refused("# nothing\n", None, "no host");
}

const YAML: &str = "# managed\n---
- topology: racks
  cluster_default: True
  block:
    block_sizes: [2]
    blocks:
      - {block: b1, nodes: 'n[1-4]'}
- topology: fabric
  tree:
    switches:
      - switch: root
        children: s[1-2]
      - switch: s1
        nodes: n[1-3]  # and a spare
      - switch: s2
        nodes: n4
- topology: flat
  flat: true
";

#[test]
fn topology_yaml_gives_its_tree_or_the_line_that_is_wrong() {
    assert_eq!(tree(YAML, None, "n1 n2 n4"), "s1=2 s2=1");
    assert_refused(&YAML.replace("nodes: n4", "node: n4"), Some(17), "unknown field");
    assert_refused(&YAML.replace("s[1-2]", "s[1-3]"), Some(12), "s3, which is not defined");
}

/// From OpenSM and ibnetdiscover on ibsim. Each host's second adapter is on the next leaf.
const FABRIC: &str = include_str!("../../../../tests/fixtures/topology/ibnetdiscover.txt");

#[test]
fn ibnetdiscover_gives_the_switch_of_the_chosen_adapter() {
    assert_eq!(tree(FABRIC, None, "h1 h2 h3 h5"), "leaf1=3 leaf2=1");
    assert_eq!(tree(FABRIC, Some("mlx5_1:1"), "h1 h2 h3 h5"), "leaf2=3 leaf1=1");
    let unnamed = FABRIC.replace("leaf1", "Quantum").replace("leaf2", "Quantum");
    assert_eq!(tree(&unnamed, None, "h1 h5").matches("S-00").count(), 2);
}

#[test]
fn a_port_is_found_by_its_guid_whatever_its_adapter_is_called() {
    let text = regex::Regex::new(r"h\d mlx5_\d").unwrap().replace_all(FABRIC, "localhost HCA-1");
    let Ok(wiring) = parse(&text) else { panic!() };
    let leaf = |guid| wiring.name(wiring.adapters_of("h1", Some("mlx5_0:1"), Some(guid))[0].leaf);
    assert_eq!(["0x0000000000100001", "0x0000000000100003"].map(leaf), ["leaf1", "leaf2"]);
}

#[test]
fn a_host_under_two_leaves_is_on_neither_for_sure() {
    let Ok(wiring) = parse("SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[2-3]") else {
        panic!()
    };
    assert_eq!(wiring.adapters_of("n2", Some("eth0"), None).len(), 2);
}

#[test]
fn a_cut_ibnetdiscover_file_is_refused() {
    let Err(Fault(line, message)) = parse(&FABRIC[..FABRIC.rfind("vendid").unwrap()]) else {
        panic!()
    };
    assert!(line.is_some() && message.contains("which the file lacks"), "{message}");
}
