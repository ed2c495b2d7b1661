"""Times a command several times, and keeps the medians."""
import dataclasses
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

RUNS = int(os.environ.get("BENCH_RUNS", 3))
# A command is not run again once it has taken this long in all.
PATIENCE_SECONDS = float(os.environ.get("BENCH_PATIENCE", 30))
MIB = 1 << 20


@dataclasses.dataclass
class Result:
    wall: float
    cpu: float
    memory: float
    # The part of the wall time that gpu-stack spent in its gate, which runs on one thread.
    gate: float
    runs: int = 1


def run(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def time_once(command):
    """Runs the command once. The result's memory is the peak of its largest process, in MiB."""
    os.sync()
    with tempfile.NamedTemporaryFile("r") as figures:
        started = time.monotonic()
        # A process forked from Python would count Python's memory as its own.
        done = subprocess.run(["time", "-o", figures.name, "-f", "%U %S %M", *map(str, command)],
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              env=os.environ | {"G_MESSAGES_DEBUG": "gpu-stack"})
        wall = time.monotonic() - started
        if done.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
        user, system, kibibytes = map(float, figures.read().split())
    gate = sum(map(int, re.findall(r"the gate took (\d+) microseconds", done.stdout))) / 1e6
    return Result(wall, user + system, kibibytes / 1024, gate / wall)


def measure(command, prepare=lambda: None, runs=RUNS):
    results = []
    while len(results) < runs and sum(result.wall for result in results) < PATIENCE_SECONDS:
        prepare()
        results.append(time_once(command))
    return Result(*(statistics.median(getattr(result, name) for result in results)
                    for name in ("wall", "cpu", "memory", "gate")), len(results))


def print_gate_share(share):
    print(f"The gate takes {share:.1%} of gpu-stack's wall time.\n", flush=True)


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)


def mebibytes(folder, pattern="*"):
    """Returns the size of the files that match. A file with several names counts once."""
    files = (path.stat() for path in pathlib.Path(folder).rglob(pattern)
             if path.is_file() and not path.is_symlink())
    return sum({status.st_ino: status.st_size for status in files}.values()) / MIB


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)


def create_repository(folder):
    shutil.rmtree(folder, ignore_errors=True)
    run("gpu-stack", "key", "--repo", folder, "import", os.environ["BENCH_KEY"])


def build_command(folder, *arguments):
    return ["gpu-stack", "build", "--accept-license", "--repo", folder, *arguments]
