//! Each finding where it applies.

use crate::support::*;

const ONE_CORE: &str = "taskset -c 0 latency -m 8:8 -i 20 -x 2";

#[test]
fn ranks_on_one_core_are_warned_of_unless_that_is_meant() {
    assert_eq!(pair(ONE_CORE).ok().warns("shared-core").sizes(), [8]);
    pair(&format!("{ONE_CORE} --ignore shared-core")).healthy();
    shell("bw --ignore shared-cor").refused(&["shared-core"]);
}

#[test]
fn an_accelerator_without_operands_is_warned_of() {
    pair("bw -m 1 -d cuda").ok().warns("host-buffers");
}

#[test]
fn notes_stay_off_stderr_and_out_of_the_table() {
    let job = "env OMPI_MCA_btl_vader_single_copy_mechanism=none bw -m 1";
    assert_eq!(pair(job).healthy().stdout.lines().count(), 3);
    let wide = pair(&format!("{job} --format wide")).healthy();
    // No other library reads that variable.
    assert_eq!(wide.stdout.contains("# note[slow-setting]: "), is_open_mpi(), "{wide}");
}

#[test]
fn a_setting_of_a_layer_that_is_not_in_use_is_unread_and_not_slow() {
    let under_ucx = "OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any";
    let setting = "OMPI_MCA_btl_vader_single_copy_mechanism";
    let job = format!("{under_ucx} {setting}=none mpirun -np 2 bw -m 1 --format json");
    let record = shell(&job).ok().json();
    assert!(list(&record["findings"]).iter().all(|found| found["code"] != "slow-setting"));
    assert!(list(&record["environment"]["unread_variables"]).contains(&setting.into()), "{record}");
}

#[test]
fn more_threads_or_ranks_than_cores_are_warned_of() {
    pair("taskset -c 0,1 linkgauge latency_mt -m 1:1 -i 10 -x 2")
        .ok()
        .warns("shared-core")
        .finds("shared-core", &["the 3 threads of ranks 0 and 1", "lower -t"]);
    shell("mpirun -np 4 taskset -c 0,1 linkgauge mbw_mr -m 1:1 -i 2 -x 0")
        .ok()
        .finds("shared-core", &["ranks 0, 1, 2, 3"]);
}

#[test]
fn a_busy_process_beside_only_the_second_rank_is_found() {
    let script = "taskset -c 1 sh -c 'while :; do :; done' & trap 'kill $!' EXIT
        mpirun -np 1 taskset -c 0 bw -m 1M:1M -i 30 : -np 1 taskset -c 1 bw -m 1M:1M -i 30";
    shell(script).ok().warns("busy-cpu").finds("busy-cpu", &["rank 1 on", "waited for a CPU"]);
}

#[test]
fn a_figure_above_the_stated_link_rate_is_warned_of() {
    pair("bw -m 1M:1M -W 4 --link-rate 400mbit").ok().warns("above-ceiling");
    pair("bw -m 1M:1M -W 4 --link-rate 100tbit").healthy();
}

#[test]
fn a_required_placement_is_enforced() {
    pair("bw --require inter-node").refused(&["ranks 0 and 1 are both on"]);
    pair("bw -m 1 --require intra-node").healthy();
}

#[test]
fn every_code_is_documented() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/findings.md")).unwrap();
    let refusal = shell("bw --ignore x").stderr;
    let codes = refusal.split_once("values: ").unwrap().1.split_once(']').unwrap().0;
    for code in codes.split(", ") {
        assert!(page.contains(&format!("`{code}`")), "{code} is not in docs/findings.md");
    }
}

#[test]
fn choosing_a_gpu_without_operands_is_warned_of() {
    pair("bw -m 8:8 --gpu 1").ok().warns("host-buffers");
}

mod slow {
    use super::*;

    /// Other tests let a job warn of lost time, so this one sees to it that sound jobs seldom do.
    #[test]
    fn most_sound_launches_leave_stderr_empty() {
        let launches = (0..9).map(|_| pair("bw -m 256K:512K").healthy());
        let warned = Vec::from_iter(launches.filter(|launch| !launch.stderr.is_empty()));
        if warned.len() > 4 {
            assert!(warned.iter().filter(|own| !own.had_steal).count() <= 4, "{}", warned[0]);
            skip!("the hypervisor took time from most launches");
        }
    }
}
