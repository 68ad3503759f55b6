"""Fabrics whose routes and sharing others wrote: SimGrid's, and OpenSM's on ibsim."""

import re
import tempfile

import ibsim
import simgrid

HOST_MB_S = 12_000
CLUSTER = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="world" routing="Full">
<cluster id="fabric" prefix="h" suffix="" radical="0-{last}" speed="1f" bw="{rate}MBps" lat="0s"
 sharing_policy="SPLITDUPLEX" topology="{kind}" topo_parameters="{parameters}"/>
</zone></platform>"""


class Platform:
    """`levels` has each host's leaf, and perhaps its pod."""

    def __init__(self, engine, count, sizes):
        self.hosts = [engine.host_by_name(f"h{host}") for host in range(count)]
        names = zip(["leaf", "pod"], sizes, strict=False)
        self.levels = [[f"{name}{host // size}" for host in range(count)] for name, size in names]

    def route(self, sender, receiver):
        return self.hosts[sender].route_to(self.hosts[receiver])[0]

    def rates(self, flows):
        """In MB/s, while all run at once."""
        size = 10**12
        start = simgrid.Comm.sendto_async
        comms = [start(self.hosts[a], self.hosts[b], size) for a, b in flows]
        simgrid.this_actor.sleep_for(1)
        rates = [(size - comm.remaining) / 1e6 for comm in comms]
        for comm in comms:
            comm.cancel()
        return rates


def cluster(kind, parameters, count, sizes):
    def build(engine):
        with tempfile.NamedTemporaryFile("w", suffix=".xml") as file:
            file.write(
                CLUSTER.format(last=count - 1, rate=HOST_MB_S, kind=kind, parameters=parameters)
            )
            file.flush()
            engine.load_platform(file.name)
        return Platform(engine, count, sizes)

    return build


def routed(leaves, per_leaf, route, uplink_rate=1):
    """`route` names the cables between the switches, each in one direction."""

    def build(engine):
        zone, links, count = simgrid.NetZone.create_full_zone("world"), {}, leaves * per_leaf
        hosts = [zone.create_host(f"h{host}", 1).seal() for host in range(count)]

        def link(name, rate):
            if name not in links:
                links[name] = zone.create_link(name, rate * HOST_MB_S * 1e6).seal()
            return simgrid.LinkInRoute(links[name])

        for a in range(count):
            for b in set(range(count)) - {a}:
                between = [link(name, uplink_rate) for name in route(a, b)]
                cables = [link(f"h{a}_UP", 1), *between, link(f"h{b}_DOWN", 1)]
                zone.add_route(hosts[a].netpoint, hosts[b].netpoint, None, None, cables, False)
        zone.seal()
        return Platform(engine, count, [per_leaf])

    return build


def adaptive(leaves, per_leaf):
    """Packets are sprayed over a leaf's uplinks, which so act as one."""

    def route(a, b):
        out, into = a // per_leaf, b // per_leaf
        return [f"leaf{out}_UP", f"leaf{into}_DOWN"] if out != into else []

    return routed(leaves, per_leaf, route, uplink_rate=per_leaf)


def forwarding_tables(algorithm, leaves, per_leaf, spines):
    """By switch and host, the port that OpenSM chooses. A leaf's uplinks follow its hosts."""
    cables = [(f"h{host}", f"leaf{host // per_leaf}") for host in range(leaves * per_leaf)]
    cables += [(f"leaf{leaf}", f"spine{own}") for leaf in range(leaves) for own in range(spines)]
    dump = ibsim.dumps(ibsim.ports_of(cables), algorithm)["routes"]
    return {
        (re.search(r"\((\w+)\):", table)[1], int(host)): int(port)
        for table in dump.split("Unicast lids")[1:]
        for port, host in re.findall(r"^0x\w+ (\d+) .*'h(\d+)'", table, re.MULTILINE)
    }


def opensm(algorithm, leaves, per_leaf, spines):
    ports = forwarding_tables(algorithm, leaves, per_leaf, spines)

    def route(a, b):
        out, into = a // per_leaf, b // per_leaf
        spine = ports[f"leaf{out}", b] - per_leaf - 1
        return [f"leaf{out}-{spine}_UP", f"leaf{into}-{spine}_DOWN"] if out != into else []

    return routed(leaves, per_leaf, route)


# Each is made once, and gives what builds it in a process of its own.
PLATFORMS = {
    "fat-tree": lambda: cluster("FAT_TREE", "2;8,8;1,8;1,1", 64, [8]),
    "fat-tree-4-to-1": lambda: cluster("FAT_TREE", "2;16,4;1,4;1,1", 64, [16]),
    "three-levels": lambda: cluster("FAT_TREE", "3;4,4,4;1,4,2;1,1,1", 64, [4, 16]),
    "dragonfly": lambda: cluster("DRAGONFLY", "4,1;1,1;4,1;4", 64, [4, 16]),
    "opensm-ftree": lambda: opensm("ftree", 8, 8, 4),
    "opensm-minhop": lambda: opensm("minhop", 6, 10, 4),
    "adaptive": lambda: adaptive(8, 8),
}
