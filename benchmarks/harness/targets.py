"""Holds figures against their targets. Figures are a dict by workload, empty if not measured."""

import statistics
from dataclasses import dataclass, replace

Figures = dict[str, float]

# The kernel splits CPU time into user and system by sampling at each tick, so a user time of about
# one tick is noise and may be zero. Ratios count no less than this.
TICK_SECONDS = 0.004
# What "the same memory" allows: the kernel counts resident pages only roughly.
SAME_MEMORY = 1.1


@dataclass(frozen=True)
class Verdict:
    what: str
    target: str
    mean: str = ""
    worst: str = ""
    met: bool | None = None  # None: not measured.


def ratios(above: Figures, below: Figures) -> Figures:
    return {name: above[name] / below[name] for name in above if name in below}


def at_least_a_tick(seconds: Figures) -> Figures:
    return {name: max(value, TICK_SECONDS) for name, value in seconds.items()}


def times_less(what: str, ours: Figures, theirs: Figures, goal: float, each: float = 0) -> Verdict:
    """For CPU seconds: `goal` times less as a geometric mean, and `each` on every workload."""
    target = f"{goal:g}× less" + (f", {each:g}× on each" if each else "")
    gains = ratios(at_least_a_tick(theirs), at_least_a_tick(ours))
    if not gains:
        return Verdict(what, target)
    mean, worst = statistics.geometric_mean(gains.values()), min(gains, key=gains.get)
    met = mean >= goal and gains[worst] >= each
    return Verdict(what, target, f"{mean:.2f}×", f"{gains[worst]:.2f}× ({worst})", met)


def times_faster(what: str, ours: Figures, theirs: Figures, goal: float) -> Verdict:
    """For wall time: `goal` times faster on every workload."""
    verdict = times_less(what, ours, theirs, goal, each=goal)
    return replace(verdict, target=f"{goal:g}× faster")


def at_most(what: str, ours: Figures, theirs: Figures, limit: float, on_each=False) -> Verdict:
    """At most `limit` times theirs: as a geometric mean, or else on every workload."""
    target = f"at most {limit:g}×" + (" on each" if on_each else "")
    costs = ratios(ours, theirs)
    if not costs:
        return Verdict(what, target)
    mean, worst = statistics.geometric_mean(costs.values()), max(costs, key=costs.get)
    met = (costs[worst] if on_each else mean) <= limit
    return Verdict(what, target, f"{mean:.2f}×", f"{costs[worst]:.2f}× ({worst})", met)


def under_megabytes(what: str, memory: Figures, limit: float) -> Verdict:
    """Under `limit` on every workload."""
    target = f"under {limit:g} MB on each"
    if not memory:
        return Verdict(what, target)
    megabytes = {name: size / 1e6 for name, size in memory.items()}
    mean, worst = statistics.geometric_mean(megabytes.values()), max(megabytes, key=megabytes.get)
    met = megabytes[worst] < limit
    return Verdict(what, target, f"{mean:.2f} MB", f"{megabytes[worst]:.2f} MB ({worst})", met)
