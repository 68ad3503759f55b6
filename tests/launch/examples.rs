//! The examples of the help and the docs, as they are printed. One that measures is stopped once it
//! has begun to, and any other must end with a verdict's status, unless this MPI is too old for it.

use crate::support::*;
use itertools::Itertools;
use regex::Regex;

/// The files that the examples speak of.
const INPUTS: &str = r#"
mpirun -np 2 bw -m 1:8 --output new.json >old.log
for name in before after old new osu-logs logs results nightly; do mkdir $name; cp new.json $name; done
cp "$ROOT/tests/fixtures/schema-1/scan.json" results
cp old.log slurm-1.out; cp /run/testbed/topology.conf .
mkdir -p linkgauge-scan-0 linkgauge-pair-0 old-osu; touch old-osu/osu_allreduce
cp new.json linkgauge-pair-0; cp "$ROOT/tests/fixtures/schema-1/scan.json" linkgauge-scan-0
cp -r "$ROOT/tests/fixtures/rdma-host" sosreport-n017; ln -s "$ROOT/scripts" .
cp "$ROOT"/tests/fixtures/{schema-1/scan.json,topology/three-leaves/routes.txt} .
cp "$ROOT/tests/fixtures/topology/ibnetdiscover.txt" fabric.txt
echo '- {variable: UCX_RNDV_THRESH, values: [16K]}' >mine.yaml
"#;

const RUN_EACH: &str = r#"
while IFS= read -r -u 3 example; do
    rm -f "$MEASURING"; SECONDS=0
    setsid bash -c "$example" >output 2>&1 &
    while [[ ! -e $MEASURING ]] && ((SECONDS < 30)) && { kill -0 $! || [ -n "$(squeue -h)" ]; } 2>/dev/null; do sleep 0.05; done
    if [[ -e $MEASURING ]] || ((SECONDS >= 30)); then
        kill -- -$! 2>/dev/null; squeue -ho %i | xargs -r scancel -s KILL -f; wait $!
        while [ -n "$(squeue -h)" ]; do sleep 0.1; done
        rm -rf linkgauge-*-[1-9]*
        [[ -e $MEASURING ]]
    else
        wait $! || [[ $? = [23] ]] && ! grep -q error: output || grep -q 'needs MPI 4' output
    fi && echo "ran: $example" || { echo "FAILED: $example"; cat output; }
done 3<examples
"#;

fn examples_in(text: &str) -> Vec<String> {
    let command = r"(?:[A-Z_]+=\S+ )*(?:mpirun|srun|sbatch|linkgauge|mkdir -p new;) ";
    let in_block = format!(r"^ {{2,4}}(?:\$ )?({command}.*)$");
    let in_table = format!(r"^\| \[[^`\n]*\) \| `({command}[^`]*)` \|$");
    let pattern = Regex::new(&format!("(?m){in_block}|{in_table}")).unwrap();
    pattern.captures_iter(text).map(|found| found.extract::<1>().1[0].to_owned()).collect()
}

fn all_examples() -> Vec<String> {
    let commands = "$(linkgauge --help | sed -nE 's/^  ([a-z-]+)  .*/\\1/p'; linkgauge list | cut -d ' ' -f 1)";
    let help = shell(&format!(
        "linkgauge --help; bw --help; for name in {commands}; do linkgauge $name --help; done"
    ));
    let docs = shell(&format!("cd '{ROOT}'; cat README.md docs/*.md"));
    let plugin = if is_open_mpi() { "--mpi=pmix" } else { "--mpi=pmi2" };
    let text = help.healthy().stdout + &docs.healthy().stdout.replace("--mpi=pmix", plugin);
    let is_version = |line: &String| line == concat!("linkgauge ", env!("CARGO_PKG_VERSION"));
    examples_in(&text).into_iter().filter(|line| !is_version(line)).unique().collect()
}

mod slurm {
    mod slow {
        use crate::examples::*;

        #[test]
        #[ignore = "needs root, namespaces and Slurm"]
        fn every_example_runs_as_printed() {
            let examples = all_examples();
            assert!(examples.len() > 60, "{examples:?}");
            let dir = Workdir::new().interpose("measuring").fake_nccl().with_limit(600);
            for program in ["linkgauge", "bw", "bibw", "latency"] {
                let real = binaries().join(program);
                dir.script(
                    program,
                    &format!("exec measuring fake-gpu '{}' \"$@\"", real.display()),
                );
            }
            dir.write("examples", examples.join("\n") + "\n");
            let variables = format!(
                "export ROOT='{ROOT}' HOME=$PWD MEASURING=$PWD/measuring-began NCCL_SOCKET_IFNAME=eth0 FAKE_GPU_GIB=8"
            );
            let outcome = dir.on_slurm(
                "8 --leaves 2 --nics 2 --rate 1gbit",
                &format!("{variables}{INPUTS}{RUN_EACH}"),
            );
            assert_eq!(outcome.stdout.matches("ran: ").count(), examples.len(), "{outcome}");
        }
    }
}
