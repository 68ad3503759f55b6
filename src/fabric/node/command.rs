//! `linkgauge node`.

use super::text;
use crate::node::flags::{NodeFlags, NodeFormat};
use crate::node::verdict::{self, Criteria};
use host::ports::counts::Earlier;
use host::ports::vanished;
use host::probe::{identity, network, ports};
use record::failure::{Result, Status};
use record::files::{self, OutputFile};
use record::{Environment, Node, Record};
use std::path::Path;
use std::time::SystemTime;

pub fn run(flags: &NodeFlags) -> Result<Status> {
    let root = flags.sysroot.as_deref().unwrap_or(Path::new("/"));
    if flags.sysroot.is_some()
        && !["sys/class", "sys/bus"].iter().any(|own| root.join(own).is_dir())
    {
        fail!(
            "{} has no sys/class in it; unpack the copy, and name the directory that holds sys/",
            root.display()
        );
    }
    files::check_apart(&flags.output, &flags.state)?;
    let output = flags.output.as_deref().map(OutputFile::check).transpose()?;
    let mut node = Node {
        hardware: ports::hardware(root, identity::name_in(root).unwrap_or_default()),
        memlock: network::memlock(root),
        boot_id: identity::boot_id(root),
        ..Node::default()
    };
    // Neither a bad state file nor a full disk may keep a bad host in service.
    let read = flags.state.as_deref().map_or(Ok(None), |path| last_run(path, &node));
    let state = read.as_ref().ok().and_then(Option::as_ref);
    if let Some((_, earlier)) = state {
        node.vanished = vanished::since(earlier, &node.hardware);
    }
    let earlier = state.map(|(time, earlier)| {
        let then = humantime::parse_rfc3339(time).ok();
        let age = then.and_then(|then| then.elapsed().ok()).unwrap_or_default();
        Earlier { hardware: &earlier.hardware, seconds_ago: age.as_secs_f64() }
    });
    node.since = state.map(|(time, _)| time.clone());
    let criteria = Criteria {
        expected: flags.expectations(),
        earlier,
        memlock_bytes: network::rdma_memlock(root),
        ignored: &flags.ignore,
        ignored_ports: &flags.skip_ports,
    };
    let mut record = Record::new(Environment::of_this_process(SystemTime::now()));
    record.findings = verdict::judge(&mut node, &criteria);
    record.node = Some(node.clone());
    record.verdict = Some(record::verdict::of(&record));

    let json = record::formats::json::record_json(&record);
    let text = match flags.format {
        NodeFormat::Summary => document::terminal::for_stdout(&text::document(&record, &node)),
        NodeFormat::Reason => text::verdict(&record, &node) + "\n",
        NodeFormat::Json => json.clone(),
        NodeFormat::Prometheus => record::formats::gauges::of_job(&record, super::gauges::add),
    };
    files::print(&text)?;
    let save_state = |path| OutputFile::check(path)?.replace(json.as_bytes());
    let saved = read.and_then(|_| flags.state.as_deref().map_or(Ok(()), save_state));
    let saved = saved.and(output.map_or(Ok(()), |file| file.replace(json.as_bytes())));
    // Health checkers drain on any other status, so a doubt keeps 0.
    if record.verdict.unwrap_or_default().status(flags.strict) != Status::BadVerdict {
        return saved.map(|()| Status::Measured);
    }
    saved.err().inspect(|failure| failure.print());
    Ok(Status::BadVerdict)
}

/// Its time and its outcome, unless the counters have started again since.
fn last_run(path: &Path, now: &Node) -> Result<Option<(String, Node)>> {
    if !path.exists() || files::is_stream(path) {
        return Ok(None);
    }
    let Some(record) = super::state::node_state(path)? else { return Ok(None) };
    let Some((time, earlier)) = record.environment.started.zip(record.node) else {
        return Ok(None);
    };
    let is_same_boot = earlier.boot_id == now.boot_id;
    if earlier.hardware.host != now.hardware.host && !(is_same_boot && now.boot_id.is_some()) {
        fail!(
            "{} has the state of the host '{}', and this is '{}'; give each host a file of its own",
            path.display(),
            earlier.hardware.host,
            now.hardware.host
        );
    }
    Ok(is_same_boot.then_some((time, earlier)))
}
