//! `--format prometheus`, held to Prometheus's own programs.

use crate::support::*;
use crate::{history, result};
use serde_json::json;

const AWKWARD: &str = "a\"b\\c\nd";

/// A file of metrics in metrics/ for each command that needs no MPI.
fn metrics() -> Workdir {
    let (dir, mut odd) = (history::nights("MPI 2"), result(AWKWARD, |_| 1.0));
    odd["environment"]["labels"] = json!({"myRack-7": AWKWARD, "myrack.7": "7", "é": ""});
    dir.write("odd.json", odd.to_string());
    dir.infiniband_port("copy", "mlx5_0", &[]);
    dir.run(&format!("mkdir metrics && cp -r '{ROOT}/tests/fixtures/schema-1' saved")).ok();
    for (name, arguments, status) in [
        ("convert", "saved odd.json tree/*", 0),
        ("compare", "tree/job1 tree/job30", 2),
        ("history", "tree", 3),
        ("node", "--sysroot copy", 0),
    ] {
        dir.run(&format!("linkgauge {name} {arguments} --format prometheus >metrics/{name}.prom"))
            .exits(status);
    }
    dir
}

#[test]
#[ignore = "needs promtool; scripts/test runs it"]
fn promtool_accepts_every_file() {
    metrics()
        .run("for file in metrics/*; do promtool check metrics <$file || exit; done")
        .healthy();
}

#[test]
#[ignore = "needs node_exporter; scripts/test runs it"]
fn node_exporter_serves_them_all_at_once() {
    let (dir, port) = (
        metrics(),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port(),
    );
    let served = dir.run(&format!(
        "prometheus-node-exporter --web.listen-address 127.0.0.1:{port} --collector.disable-defaults \
            --collector.textfile --collector.textfile.directory metrics 2>log &
        trap 'kill $!' EXIT
        until exec 3<>/dev/tcp/127.0.0.1/{port}; do sleep 0.1; done 2>/dev/null
        printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
    ));
    let count = |text: &str| text.lines().filter(|line| line.starts_with("linkgauge_")).count();
    assert_eq!(
        count(&served.stdout),
        count(&dir.run("cat metrics/*").stdout),
        "{}",
        dir.read("log")
    );
    served.prints(&[
        "node_textfile_scrape_error 0",
        "linkgauge_history_loss_ratio{benchmark=\"bw\"} 0.2",
        "host=\"h3\"",
    ]);
}

#[test]
fn the_newest_result_stands_for_its_series_in_base_units() {
    let dir = Workdir::new();
    for (name, year, value, findings) in
        [("a", 2025, 1.5, json!([])), ("b", 2024, 9.0, json!([{"code": "old", "message": ""}]))]
    {
        let run =
            json!({"benchmark": "latency", "unit": "us", "rows": [{"size": 8, "value": value}]});
        let job = json!({"started": format!("{year}-01-01T00:00:00Z"), "labels": {"rack": "7"}});
        dir.write(
            name,
            json!({"schema": 1, "environment": job, "runs": [run], "findings": findings})
                .to_string(),
        );
    }
    let job = json!({"started": "2023-01-01T00:00:00Z", "labels": {"rack": "7"}});
    dir.write(
        "c",
        json!({"schema": 1, "environment": job, "findings": [{"code": "old", "message": ""}]})
            .to_string(),
    );
    let text = dir.run("linkgauge convert a b c --format prometheus").healthy().prints(&[
        "\nlinkgauge_latency_seconds{benchmark=\"latency\",command=\"benchmark\",label_rack=\"7\",size=\"8\"} 0.0000015\n",
        "} 1735689600\n",
    ]);
    assert!(!text.stdout.contains("old") && !text.stdout.contains("0.000009"), "{text}");
}
