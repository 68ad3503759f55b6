"""What is wrong with a fabric, or only looks so, and which parts a scan must name for it."""

import math

from platforms import HOST_MB_S


class Spells:
    """On and off by turns, for random times."""

    def __init__(self, rng, on_s, off_s):
        self.rng, self.means = rng, {True: on_s, False: off_s}
        self.is_on = rng.random() < on_s / (on_s + off_s)
        self.until = rng.random() * self.means[self.is_on]

    def at(self, now):
        while self.until < now:
            self.is_on = not self.is_on
            self.until += self.means[self.is_on] * self.rng.uniform(0.2, 1.8)
        return self.is_on


class World:
    """A job on a platform. Its noise is that of published tables of RDMA clusters."""

    def __init__(self, platform, rng):
        self.platform, self.rng = platform, rng
        self.job = list(range(len(platform.hosts)))
        self.speed = [1 - 0.013 * rng.random() for _ in self.job]
        self.delay = [rng.gauss(1, 0.06) for _ in self.job]
        self.noise = rng.choice([0.002, 0.002, 0.01, 0.02])
        self.pair_share, self.slow_at_times, self.others, self.hops = {}, {}, [], {}
        self.port_rates, self.now = None, 0
        # What must be named. Of the switches, any that the cable ends at will do.
        self.hosts, self.switches, self.pairs = set(), set(), set()
        self.may_doubt = False

    def leaf(self, host):
        return self.platform.levels[0][host]

    def far_pair(self):
        a = self.rng.choice(self.job)
        return a, self.rng.choice([b for b in self.job if self.leaf(b) != self.leaf(a)])

    def bad_host(self):
        host = self.rng.choice(self.job)
        self.hosts.add(f"h{host}")
        return host

    def slow_down(self, cables, share):
        for cable in cables:
            cable.set_bandwidth(share * HOST_MB_S * 1e6)

    def readings(self, flows, seconds):
        flows = [(self.job[a], self.job[b]) for a, b in flows]
        others = [flow for flow, spells in self.others if spells.at(self.now)]
        rates = self.platform.rates(flows + others)
        speed = {h: share for h, (share, on) in self.slow_at_times.items() if on.at(self.now)}
        self.now += seconds
        return [self.reading(flow, rate, speed) for flow, rate in zip(flows, rates, strict=False)]

    def reading(self, flow, rate, speed):
        rng, (a, b) = self.rng, flow
        limits = [speed.get(end, self.speed[end]) for end in flow]
        rate = min(rate, HOST_MB_S * min(*limits, self.pair_share.get(flow, 1)))
        rate *= math.exp(rng.gauss(0, self.noise))
        rate *= rng.uniform(0.93, 0.98) if rng.random() < 0.001 else 1
        rate *= rng.uniform(0.3, 0.9) if rng.random() < 0.0005 else 1
        if flow not in self.hops:
            self.hops[flow] = len(self.platform.route(a, b)) - 1
        latency = (1.03 + 0.335 * self.hops[flow]) * max(self.delay[a], self.delay[b])
        return [rate, latency * rng.gauss(1, 0.02)]


def sound(world):
    pass


def spread_hosts(world):
    rng, width = world.rng, world.rng.uniform(0.01, 0.03)
    draws = [lambda: rng.gauss(0, 1), lambda: -4 * rng.random(), lambda: -abs(rng.gauss(0, 1.3))]
    draw = rng.choice(draws)
    world.speed = [0.9 * (1 + width * draw()) for _ in world.job]


def two_tiers(world):
    """Pairs spread by 6%, in tiers that follow groups of hosts, or nothing."""
    rng, lower = world.rng, world.rng.uniform(0.85, 0.96)
    world.job = world.job[:8]
    group, is_random = [rng.random() < 0.5 for _ in world.job], rng.random() < 0.5
    for a in world.job:
        for b in range(a):
            is_lower = rng.random() < 0.5 if is_random else group[a] != group[b]
            share = (lower if is_lower else 1) * rng.uniform(0.94, 1)
            world.pair_share[a, b] = world.pair_share[b, a] = share


def two_classes(world):
    rng = world.rng
    slower = rng.sample(world.job, rng.randint(len(world.job) // 4, 3 * len(world.job) // 4))
    for host in slower:
        world.speed[host] /= 2
    world.may_doubt = rng.random() < 0.5
    if not world.may_doubt:
        world.port_rates = [HOST_MB_S / (2 if host in slower else 1) for host in world.job]


def other_jobs(world):
    """They have a quarter of each leaf's hosts."""
    rng, others = world.rng, world.job[3::4]
    world.job = [host for host in world.job if host not in others]
    length_s, duty = rng.choice([0.3, 2, 10, 60]), rng.uniform(0.2, 0.9)
    for flow in zip(others, rng.sample(others, len(others)), strict=True):
        if flow[0] != flow[1]:
            world.others.append((flow, Spells(rng, length_s, length_s * (1 / duty - 1))))
    world.may_doubt = True


def slow_host(world):
    world.speed[world.bad_host()] *= world.rng.uniform(0.02, 0.7)


def host_at_nine_tenths(world):
    world.noise = min(world.noise, 0.01)
    world.speed[world.bad_host()] = 0.9


def host_slow_half_the_time(world):
    length_s = world.rng.choice([0.1, 1, 3, 6])
    spells = Spells(world.rng, length_s, length_s)
    world.slow_at_times[world.bad_host()] = world.rng.uniform(0.1, 0.7), spells


def late_host(world):
    world.delay[world.bad_host()] = 3


def bad_host_in_a_class(world):
    two_classes(world)
    world.speed[world.bad_host()] *= world.rng.uniform(0.05, 0.4)


def bad_host_beside_other_jobs(world):
    other_jobs(world)
    slow_host(world)


def slow_pair(world):
    a, b = world.rng.sample(world.job, 2)
    world.pair_share[a, b] = world.rng.uniform(0.1, 0.7)
    world.pairs.add((f"h{a}", f"h{b}"))


def slow_uplink(world):
    """The second cable of a route, in both directions."""
    a, b = world.far_pair()
    route, cable = world.platform.route, world.platform.route(a, b)[1]
    both = {cable.name.removesuffix("_UP").removesuffix("_DOWN") + way for way in ["_UP", "_DOWN"]}
    routes = [(x, y, route(x, y)) for x in world.job for y in world.job if x != y]
    cables = {own.name: own for *_, cables in routes for own in cables if own.name in both}
    world.slow_down(cables.values(), world.rng.uniform(0.1, 0.7))
    # On a dragonfly the cable joins two leaves, and otherwise it ends at a spine.
    direct = [y for _, y, cables in routes if len(cables) == 3 and cables[1].name in both]
    leaving = [x for x, _, cables in routes if cables[1].name in both]
    world.switches = {level[end] for end in direct + leaving for level in world.platform.levels[:1]}
    if len(world.switches) > 1:
        world.switches |= {level[end] for end in leaving for level in world.platform.levels[1:]}


def uplinks(world, host):
    far = [b for b in world.job if world.leaf(b) != world.leaf(host)]
    near = [a for a in world.job if world.leaf(a) == world.leaf(host)]
    route = world.platform.route
    cables = [own for a in near for b in far for own in (route(a, b)[1], route(b, a)[-2])]
    world.switches = {world.leaf(host)}
    return {cable.name: cable for cable in cables}.values()


def slow_leaf(world):
    world.slow_down(uplinks(world, world.rng.choice(world.job)), world.rng.uniform(0.1, 0.7))


def quarter_of_the_uplinks_gone(world):
    for cable in uplinks(world, world.rng.choice(world.job)):
        cable.set_bandwidth(0.75 * cable.bandwidth)


SOUND = [sound, spread_hosts, two_tiers, two_classes, other_jobs]
FAULTS = [
    slow_host,
    host_at_nine_tenths,
    host_slow_half_the_time,
    late_host,
    bad_host_in_a_class,
    bad_host_beside_other_jobs,
    slow_pair,
    slow_uplink,
    slow_leaf,
    quarter_of_the_uplinks_gone,
]


def applies(case, platform):
    """A dragonfly's leaves have no uplinks of their own, and only sprayed uplinks act as one."""
    if case is quarter_of_the_uplinks_gone:
        return platform == "adaptive"
    return not (case is slow_leaf and platform == "dragonfly")
