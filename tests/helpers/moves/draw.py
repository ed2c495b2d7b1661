#!/usr/bin/python3 -IS
"""Usage: draw.py case SEED | point SEED FAULT STEP TRACE | second SEED TRACE | steps TRACE

Makes a seed's choices, and prints them with "|" between.

case     the manager, host, kind of move, fault, step, what follows, and whether a second fault does
point    the step, the fault's argument, and the point and count for init.py, from a clean run
second   the same for a point at which the driver is changing, after TRACE's fault if it has one
steps    TRACE, with the step of each event
"""
import random
import re
import sys

MANAGERS = ["apt", "dnf", "zypper"]
HOSTS = ["plain", "desktop", "withdrawn", "released"]
KINDS = ["branch", "later", "earlier", "flavour", "follow"]
FIRST_PREBUILT_SEED = 1000
PREBUILT_MOVES = [("compiling", "to-prebuilt"), ("compiling", "branch-to-prebuilt"),
                  ("prebuilt", "to-dkms"), ("prebuilt", "branch-to-dkms"), ("prebuilt", "branch"),
                  ("prebuilt", "follow")]
FAULTS = {"power": 26, "kill": 10, "hangup": 8, "interrupt": 9, "build": 5, "full-root": 12,
          "full-var": 12, "full-boot": 7, "unreachable": 5, "missing": 3, "truncated": 3}
SWITCH = {"switch:packages": 24, "switch:scripts": 11, "switch:dkms": 12, "switch:depmod": 5,
          "switch:initramfs": 7}
STEPS = {"check": 8, "fetch": 8, "save": 7, "build": 8, **SWITCH, "confirm": 10}
SCRIPTS = "(dpkg|rpm|dnf|zypper)>(sh|bash|gpu-stack-|p(re|ost)(inst|rm))"


def weighted(dice, weights):
    return dice.choices(list(weights), list(weights.values()))[0]


def case(seed):
    dice = random.Random(f"case {seed}")
    host, kind, fault = dice.choice(HOSTS), dice.choice(KINDS), weighted(dice, FAULTS)
    manager = MANAGERS[int(seed) % 3]
    if int(seed) >= FIRST_PREBUILT_SEED:
        manager, (host, kind) = MANAGERS[int(seed) % 2], dice.choice(PREBUILT_MOVES)
        fault = "power" if fault == "build" and "to-dkms" not in kind else fault
    twice = dice.random() < 0.15 and fault in ("power", "full-root", "full-var", "interrupt")
    steps = SWITCH if twice else STEPS
    if fault == "unreachable":
        steps = {**STEPS, "check": 30, "fetch": 30}
    return (manager, host, kind, fault, weighted(dice, steps),
            dice.choice(["again", "boot"]), "twice" if twice else "once")


def read_trace(path):
    with open(path, errors="replace", newline="\n") as file:
        return [line.rstrip("\n").partition("\t")[::2] for line in file]


def is_traced(point):
    return not point.startswith(("mirror ", "fault "))


def part_of_switch(point):
    for part, programs in [("initramfs", "update-initramf|dracut"), ("depmod", "depmod"),
                           ("dkms", "dkms"),
                           ("scripts", SCRIPTS)]:
        if re.search(f"(^|>)({programs})", point):
            return f"switch:{part}"
    return "switch:packages"


def changes_the_driver(point, detail):
    if point.endswith(" start"):
        return (re.search(r"(depmod|update-initramf|dracut) start", point)
                or re.search(r"dkms (remove|uninstall)", detail))
    return re.match(r"(/usr)?/lib(64|/x86_64-linux-gnu|/modules)/|/usr/src/nvidia"
                    r"|lib(cuda|nvidia).*;", detail)


def bounds_of_switch(events):
    """It starts with a note in the journal, and ends when gpu-doctor next lists the packages."""
    changes = [at for at, event in enumerate(events) if changes_the_driver(*event)]
    if not changes:
        return len(events), len(events)
    notes = [at for at in range(changes[0]) if events[at][1].endswith("/move/journal")]
    listings = [at for at in range(changes[-1], len(events))
                if re.search(r"gpu-doctor>(dpkg-query|rpm) start", events[at][0])]
    return notes[-1] if notes else changes[0], listings[0] if listings else len(events)


def steps_of(events):
    """Names each event's step, going by what the programs do."""
    start, end = bounds_of_switch(events)
    step, steps = "check", []
    for at, (point, detail) in enumerate(events):
        if at >= start:
            step = part_of_switch(point) if at < end else "confirm"
        elif point == "mirror get" and "gpu-stack-driver" in detail:
            step = "fetch"
        elif step != "check" and detail.endswith("/move/old"):
            step = "save"
        elif step != "check" and point.endswith(">dkms start"):
            step = "build"
        steps.append(step)
    return steps


def place(dice, events, steps, step):
    """Takes a kind of event first, so that the commonest do not crowd out the others."""
    found = [at for at, (point, _) in enumerate(events) if steps[at] == step and is_traced(point)]
    if dice.random() < 0.3:
        kind = dice.choice(sorted({events[at][0] for at in found}))
        found = [at for at in found if events[at][0] == kind]
    at = dice.choice(found)
    return events[at][0], sum(point == events[at][0] for point, _ in events[:at + 1])


def point(seed, fault, step, path):
    dice, events = random.Random(f"point {seed}"), read_trace(path)
    steps, argument = steps_of(events), "-"
    if fault in ("missing", "truncated"):
        files = {detail.rpartition("/")[2] for point, detail in events
                 if point == "mirror get" and detail.endswith((".deb", ".rpm"))}
        return "fetch", dice.choice(sorted(files)), "", 0
    if fault == "build":
        kernels = re.findall(r"KERNEL_UNAME=(\S+)", " ".join(detail for _, detail in events))
        return "build", dice.choice(sorted(set(kernels))), "", 0
    if fault.startswith("full-"):
        argument = f"{fault[5:]}:{dice.choice([0, 0, 0, 8, 40, 200])}"
    present = {each for each, event in zip(steps, events) if is_traced(event[0])}
    if step not in present:
        step = weighted(dice, {each: STEPS[each] for each in STEPS if each in present})
    return step, argument, *place(dice, events, steps, step)


def second(seed, path):
    dice, events = random.Random(f"second {seed}"), read_trace(path)
    points = [point for point, _ in events]
    events = events[next((at + 1 for at, each in enumerate(points) if each[:6] == "fault "), 0):]
    # What comes after a look at the mirror is the next move.
    events = events[:next((at for at, each in enumerate(events) if each[0][:7] == "mirror "), None)]
    steps = steps_of(events)
    # The journal's next note is that the move goes back.
    note = next((at for at, each in enumerate(events) if each[1].endswith("/move/journal")
                 and each[0].endswith(" rename")), 0)
    if any(step in SWITCH for step in steps[note:]):
        steps[:note] = [None] * note
    present = {step: SWITCH[step] for step in SWITCH if step in steps}
    if not present:
        return ()
    step = weighted(dice, present)
    return step, "-", *place(dice, events, steps, step)


def steps(path):
    events = read_trace(path)
    return ["\n".join("\t".join([step, *event]) for step, event in zip(steps_of(events), events))]


print(*{"case": case, "point": point, "second": second, "steps": steps}[sys.argv[1]](*sys.argv[2:]),
      sep="|")
