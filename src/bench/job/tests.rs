//! What no command line can bring about. The ranks here are copies of the test itself.

use super::admission::Needs;
use super::*;
use crate::engine::Engine;
use crate::plan::Plan;
use host::probe::cpu_time::ThreadTimes;
use memory::BufferPool;
use record::catalog;
use std::env;
use std::process::{Command, Output, Stdio};
use std::sync::Once;

/// Launches the calling test. In its ranks this runs `work` and does not return.
fn launch(ranks: usize, work: fn(&Job) -> Result<()>) -> Output {
    const AS_RANK: &str = "LINKGAUGE_TEST_RANK";
    if env::var_os(AS_RANK).is_some() {
        let work = |job: &Job| work(job).map(|()| Status::Measured);
        let status = run(Start::default(), Ok(Value::Null), |_: Event| Ok(()), work);
        std::process::exit(status as i32);
    }
    Command::new("timeout")
        .args(["-k", "5", "60", &env::var("MPIRUN").unwrap_or("mpirun".into())])
        .args(["-np", &ranks.to_string()])
        .arg(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .envs(helpers::local_job::ALWAYS.into_iter().chain(helpers::local_job::LOCAL))
        .env(AS_RANK, "1")
        .stdin(Stdio::null())
        .output()
        .unwrap()
}

#[test]
fn a_panic_on_one_rank_ends_the_job_with_one_message() {
    let output = launch(2, |job| {
        assert!(job.group.is_root(), "planted");
        job.group.barrier();
        Ok(())
    });
    let stderr = String::from_utf8_lossy(&output.stderr);
    let errors: Vec<_> = stderr.lines().filter(|line| line.starts_with("error: ")).collect();
    assert!(
        matches!(errors[..], [line] if line.contains("rank 1 on") && line.contains("planted")),
        "{stderr}"
    );
    assert_eq!(output.status.code(), Some(1), "{stderr}");
}

/// Calls its function when the first traffic is about to run, past the barrier of its size.
struct Interrupting<'a>(&'a dyn Clock, Once, &'a (dyn Fn() + Sync));

impl Clock for Interrupting<'_> {
    fn now(&self) -> u64 {
        self.0.now()
    }

    fn thread_times(&self) -> ThreadTimes {
        self.1.call_once(self.2);
        self.0.thread_times()
    }
}

/// Ranks 2 and 3 stream until ranks 0 and 1 have done their count, which those begin only once the
/// stream runs. With one barrier across the groups, neither would ever end.
#[test]
fn two_groups_run_different_traffic_at_once() {
    let output = launch(4, |job| {
        let rank = job.group.rank();
        let streams = rank >= 2;
        let group = job.world.split(streams.into());
        let members = &job.members()?[rank / 2 * 2..][..2];
        let wait = Wait { deadline: None, idle: false };
        let other_group = Channel { communicator: job.world, peer: (rank + 2) % 4, tag: 9, wait };
        let mut plan =
            Plan::new(catalog::find(if streams { "bw" } else { "latency" }).unwrap(), vec![64]);
        (plan.sampling.warmup, plan.sampling.iterations) = (Some(1), Some(20));
        // The whole of the pings falls inside the measurement of the stream.
        let let_pings_pass = || {
            if rank == 2 {
                other_group.send(&()).unwrap();
                other_group.receive::<()>().unwrap();
            }
        };
        let clock = Interrupting(job.clock, Once::new(), &let_pings_pass);
        let engine = Engine::new(&group, members, &clock, &plan)?;
        let mut needs = Needs::default();
        needs.add_engine(&engine);
        let pool = BufferPool::new(&needs.pool)?;
        if rank == 0 {
            other_group.receive::<()>().unwrap();
        }
        let measured = engine.measure(64, &pool)?;
        if rank == 0 {
            other_group.send(&()).unwrap();
        }
        assert!(measured.wrong_data.is_none() && measured.row.iterations == Some(20));
        Ok(())
    });
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
