"""A ReFrame test that launches and parses the osu_* programs on the PATH, whoever made them.

reframe -c examples/reframe/osu_tree.py -r
"""

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.backends import getlauncher
from reframe.core.builtins import parameter, run_before, sanity_function, variable


@rfm.simple_test
class OsuPointToPoint(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    num_tasks = 2

    case = parameter(
        [("osu_latency", 8, "us"), ("osu_bw", 4194304, "MB/s"), ("osu_put_bw", 65536, "MB/s")],
        fmt=lambda case: case[0],
    )
    launcher = variable(str, value="mpirun")

    @run_before("run")
    def choose_command(self) -> None:
        self.executable, size, _ = self.case
        self.executable_opts = ["-m", str(size), "-x", "5", "-i", "10", "-c"]
        self.job.launcher = getlauncher(self.launcher)()

    @sanity_function
    def data_arrived(self) -> object:
        return sn.assert_found(rf"^{self.case[1]}\s.*Pass", self.stdout)

    @run_before("performance")
    def read_figure(self) -> None:
        name, size, unit = self.case
        figure = sn.extractsingle(rf"^{size}\s+(\S+)", self.stdout, 1, float)
        self.perf_variables = {name: sn.make_performance_function(figure, unit)}
