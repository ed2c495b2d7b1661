"""Usage: compat_agreement.py

Asks gpu-doctor, index.html and `gpu-stack fleet` about each row of cuda.tsv, and prints where they
differ. Each of compat_lab.py's folders has been built into ./repo there, and its catalog package
unpacked into ./host.
"""
import concurrent.futures
import functools
import html
import json
import os
import pathlib
import re
import shutil
import subprocess
import sys

import compat_lab as lab
from compat_lab import ROWS, numbers

CATALOG = "usr/share/gpu-stack/catalog"
TABLES = "usr/share/gpu-stack/tables"
DRIVER_VERDICTS = {
    (): "fits", ("info:minor-version-compatibility",): "native code only",
    ("warn:driver-too-old",): "in doubt", ("refuse:driver-too-old",): "too old"}
CARD_VERDICTS = {(): "fits", ("refuse:gpu-too-old",): "too old",
                 ("warn:gpu-newer-than-stack",): "too new"}
# A toolkit that suits every host, so that fleet never has to settle for one with a warning.
FALLBACK = {**ROWS[0], "series": "1.0", "version": "1.0", "min_driver": "1.0", "cc_min": "0.1",
            "cc_max": "99.0"}


def run_json(*command, statuses=(0,)):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode in statuses, (command, result.stderr)
    return json.loads(result.stdout)


def doctor(device, *options):
    return run_json("gpu-doctor", "check", "--json", "--root", f"hosts/{device}", *options,
                    statuses=(0, 1))


def make_host(device, driver, client):
    """A host with that card and the repository's tables, which is offered only that driver."""
    root = pathlib.Path("hosts", device)
    shutil.copytree(client / TABLES, root / TABLES, copy_function=os.link)
    offered = [line for line in (client / CATALOG).read_text().splitlines(keepends=True)
               if line.split()[:2] in (["driver", driver], ["gpus", driver])]
    card = "sys/bus/pci/devices/0000:01:00.0"
    for path, text in {CATALOG: "".join(offered), "etc/os-release": "ID=ubuntu\nVERSION_ID=24.04\n",
                       "etc/hostname": device, f"{card}/vendor": "0x10de",
                       f"{card}/class": "0x030000", f"{card}/device": f"0x{device}"}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    pathlib.Path(f"hosts/{device}.json").write_text(json.dumps(doctor(device)))


def doctor_verdict(verdicts, device, driver, version):
    findings = doctor(device, "--stack", version, "--driver", driver)["findings"]
    # The cards that steer the choice of a driver have no compute capability.
    ignored = ["no-kernel", "disk-space", "gpu-unknown", "branch-unknown", "glibc-too-new"]
    if verdicts is CARD_VERDICTS:
        ignored += ["gpu-unlisted", "minor-version-compatibility"]
    found = tuple(f"{each['level']}:{each['id']}" for each in findings if each["id"] not in ignored)
    return verdicts[found]


@functools.cache
def read_page(repository):
    """Each release's cells by label, as the cell's own text followed by its notes."""
    page = (repository / "public/index.html").read_text()
    rows = re.findall("<small>CUDA (.*?)</small></th>(.*?)</tr>", page, re.S)
    return {version: {label: [html.unescape(part).strip() for part in re.split("</?small>", cell)]
                      for label, cell in re.findall('<td data-label="(.*?)">(.*?)</td>', cells)}
            for version, cells in rows}


def page_driver_verdict(cells, driver):
    fitting, *notes = cells["Drivers that fit"]
    if driver in fitting.split(", "):
        return "fits"
    if f"{driver} (native code only)" in fitting.split(", "):
        return "native code only"
    doubtful = [note.split(": ")[1] for note in notes if note.startswith("probably too old: ")]
    return "in doubt" if driver in ", ".join(doubtful).split(", ") else "too old"


def page_card_verdict(cells, capability):
    ends = re.findall(r"\d+\.[\dx]+", cells["GPUs"][1])
    if numbers(capability) < numbers(ends[0]):
        return "too old"
    return "fits" if numbers(capability) <= numbers(ends[-1].replace("x", "99")) else "too new"


def fleet_accepts(index, devices):
    """Whether fleet plans this row for each host. It takes the newest toolkit that it can, so it is
    given a cuda.tsv that ends with the row, which then stands for the rest of its series too."""
    specs = pathlib.Path("rows", str(index))
    if not specs.exists():
        lab.write_table(specs / "compat/cuda.tsv", [FALLBACK, *ROWS[:index + 1]])
        lab.write_table(specs / "compat/gpu-arch.tsv", lab.lab_chips())
    fleet = run_json("gpu-stack", "fleet", "--json", "--repo", lab.folder_of(index) / "repo",
                     "--specs", specs, *(f"hosts/{device}.json" for device in devices))
    return {host["host"]: (host["planned_driver"], bool(host["planned_stack"]) and
                           numbers(host["planned_stack"]) >= numbers(ROWS[index]["version"]))
            for host in fleet["hosts"]}


def compare_with_fleet(index, verdicts):
    """Fleet finds one stack for all hosts if it can, so each misfit is planned alone."""
    fitting = [device for device in verdicts if verdicts[device] in ("fits", "native code only")]
    plans = fleet_accepts(index, fitting)
    for device in verdicts.keys() - fitting:
        plans |= fleet_accepts(index, [device])
    names = {device: f"driver {driver}" for driver, device in lab.DRIVER_CARDS.items()}
    names |= {device: f"capability {cc}" for cc, device in lab.CAPABILITY_CARDS.items()}
    for device, verdict in verdicts.items():
        driver, accepted = plans[device]
        if names[device].startswith("driver") and names[device] != f"driver {driver}":
            yield f"{names[device]}: only it lists the card, and fleet plans {driver}"
        elif accepted != (device in fitting):
            yield f"{names[device]}: the doctor says {verdict}, and fleet plans it: {accepted}"


def compare_with_page(cells, drivers, cards):
    for driver, verdict in drivers.items():
        if (shown := page_driver_verdict(cells, driver)) != verdict:
            yield f"driver {driver}: the doctor says {verdict}, and the page {shown}"
    for capability, verdict in cards.items():
        if (shown := page_card_verdict(cells, capability)) != verdict:
            yield f"capability {capability}: the doctor says {verdict}, and the page {shown}"
    names = dict.fromkeys(lab.ARCHITECTURES[cc] for cc in cards if cards[cc] == "fits")
    if cells["GPUs"][0] != " to ".join(names):
        yield f"the doctor takes {' to '.join(names)}, and the page {cells['GPUs'][0]}"


def compare_row(index):
    page = read_page(lab.folder_of(index) / "repo")
    version = ROWS[index]["version"]
    drivers = {driver: doctor_verdict(DRIVER_VERDICTS, lab.DRIVER_CARDS[driver], driver, version)
               for driver in lab.drivers_around(index)}
    cards = {cc: doctor_verdict(CARD_VERDICTS, lab.CAPABILITY_CARDS[cc], lab.DRIVERS[-1], version)
             for cc in lab.capabilities_around(index)}
    # Agreement means something only if the questions lie on both sides of the limits.
    assert list(drivers.values())[0] in ("too old", "in doubt"), (version, drivers)
    assert list(drivers.values())[-1] in ("fits", "native code only"), (version, drivers)
    assert list(cards.values()) == ["too old", "fits", "fits", "too new"], (version, cards)

    by_device = ({lab.DRIVER_CARDS[driver]: verdict for driver, verdict in drivers.items()}
                 | {lab.CAPABILITY_CARDS[cc]: verdict for cc, verdict in cards.items()})
    differences = list(compare_with_fleet(index, by_device))
    if version in page:
        differences += compare_with_page(page[version], drivers, cards)
    else:
        differences.append("the page does not show it")
    return len(by_device), [f"CUDA {version}: {difference}" for difference in differences]


def main():
    hosts = {lab.DRIVER_CARDS[driver]: (driver, lab.folder_of(index) / "host")
             for index in range(len(ROWS)) for driver in lab.drivers_around(index)}
    hosts |= dict.fromkeys(lab.CAPABILITY_CARDS.values(),
                           (lab.DRIVERS[-1], lab.folder_of(0) / "host"))
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda device: make_host(device, *hosts[device]), hosts))
        results = list(pool.map(compare_row, range(len(ROWS))))
    differences = [line for _, lines in results for line in lines]
    if differences:
        sys.exit("\n".join(differences))
    print(f"{len(results)} rows agree, on {sum(count for count, _ in results)} questions")


main()
