"""What the channels offer, as docs/history.md states it.

A state maps each group that a channel knows to the download that it holds for it, or to REMOVED.
"""
from typing import NamedTuple

REMOVED = "removed"
TOOLKIT = "cuda"
ADDONS = ("cudnn5", "cudnn6")


class Base(NamedTuple):
    state: dict
    step: int


class Snapshot(NamedTuple):
    channel: str
    state: dict
    base: Base | None
    parent: int | None


def held(state, group):
    return None if state.get(group) == REMOVED else state.get(group)


def offers(state):
    """An add-on waits while there is no toolkit."""
    return {group: state[group] for group in state
            if held(state, group) and (group not in ADDONS or held(state, TOOLKIT))}


def merge(base, stable, testing, rejected, preferred):
    """Returns the merged state and its conflicts, which are settled as `preferred` has them.

    `rejected` has the groups that stable stopped offering since the base, even its own additions.
    """
    def changed(state, group):
        return (held(state, group) != held(base, group)
                or state.get(group) == REMOVED != base.get(group)
                or state is stable and group in rejected and not held(state, group))

    merged, conflicts = {}, set()
    for group in {*base, *stable, *testing}:
        if held(stable, group) == held(testing, group):
            was_removed = base.get(group) == REMOVED
            side = stable if (stable.get(group) == REMOVED) != was_removed else testing
        elif changed(stable, group) and changed(testing, group):
            conflicts.add(group)
            side = preferred
        else:
            side = stable if changed(stable, group) else testing
        merged[group] = side.get(group)
    for one, other in (stable, testing), (testing, stable):
        orphans = {group for group in ADDONS if group in offers(one) and not held(other, group)
                   and held(merged, group) and not held(merged, TOOLKIT)}
        if orphans:
            conflicts |= orphans
            merged |= {group: preferred.get(group) for group in (TOOLKIT, *orphans)}
    return {group: value for group, value in merged.items() if value}, conflicts
