"""What OpenSM and the InfiniBand tools make of a fabric that ibsim plays."""

import os
import subprocess
import tempfile
from pathlib import Path

FIRST_SWITCH_GUID = 0x200000


def ports_of(cables):
    """By node, the far end of each port, from port 1 on. A host's name begins with h."""
    ports = {}
    for a, b in cables:
        near, far = ports.setdefault(a, []), ports.setdefault(b, [])
        near.append((b, len(far) + 1))
        far.append((a, len(near)))
    return ports


def dumps(ports, algorithm, roots=(), unplugged=()):
    """The output of ibnetdiscover and dump_fts, OpenSM's own dump, and its log."""
    switches = [node for node in ports if not node.startswith("h")]
    lines = []
    for node in switches + [node for node in ports if node not in switches]:
        lines.append(f'\n{"Switch" if node in switches else "Hca"} {len(ports[node])} "{node}"')
        for port, (far, far_port) in enumerate(ports[node], 1):
            if {(node, port), (far, far_port)}.isdisjoint(unplugged):
                lines.append(f'[{port}] "{far}"[{far_port}]')
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "net").write_text("\n".join(lines) + "\n")
        guids = [hex(FIRST_SWITCH_GUID + switches.index(root)) for root in roots]
        Path(directory, "roots").write_text("\n".join(guids) + "\n")
        own = {"IBSIM_SOCKNAME": Path(directory).name, "OSM_TMP_DIR": ".", "OSM_CACHE_DIR": "."}
        place = {"cwd": directory, "env": os.environ | own, "text": True}
        server = ["stdbuf", "-oL", "ibsim", "-s", "-n", "net"]
        script = (
            f"ibsim-run opensm -o -R {algorithm} {'-a roots' if roots else ''} -D 0x43 -f log"
            " && ibsim-run dump_fts >routes && ibsim-run ibnetdiscover >topology"
        )
        with subprocess.Popen(
            server, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **place
        ) as ibsim:
            try:
                next(line for line in ibsim.stdout if "ready" in line)
                # Its further output is too little to fill the pipe.
                subprocess.run(
                    script, shell=True, capture_output=True, check=True, timeout=60, **place
                )
            finally:
                ibsim.kill()
        names = ["topology", "routes", "opensm-lfts.dump", "log"]
        return {name: Path(directory, name).read_text() for name in names}
