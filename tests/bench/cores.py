#!/usr/bin/python3
"""Usage: cores.py --cuda=SERIES ARCHIVE.tar.xz...

Shows how well a build uses the cores: beside xz alone, with more and fewer jobs, and in a profile.
"""
import collections
import os
import pathlib
import shutil
import sys

from measure import build_command, create_repository, measure, run, table

OUT = pathlib.Path("out")
CORES = len(os.sched_getaffinity(0))
MANY_CORES = 16
SAMPLES_PER_SECOND = 999
# The threads that each serve one download, and those that each write one package at a time.
READERS, WRITERS = {"reader", "read-ahead"}, {"worker"}
LIBRARIES = {"liblzma": "liblzma: decoding", "libcrypto": "libcrypto: digests and signatures",
             "libisal": "ISA-L: deflate and CRCs", "[kernel": "The kernel"}


def compare(series, *archives):
    largest_first = sorted(archives, key=os.path.getsize, reverse=True)
    decode = measure(["sh", "-c", f'printf "%s\\0" "$@" | xargs -0 -n 1 -P {CORES} xz -t', "sh",
                      *largest_first])
    rows = [[f"`xz -t`, {CORES} at a time", f"{decode.wall:.2f}", f"{decode.cpu:.2f}", "", "", ""]]
    for jobs in sorted({1, CORES, MANY_CORES}):
        result = measure(build_command(OUT, "--jobs", jobs, series, *archives),
                         lambda: create_repository(OUT), runs=3 if jobs == CORES else 1)
        rows.append([f"`gpu-stack build --jobs {jobs}`", f"{result.wall:.2f}", f"{result.cpu:.2f}",
                     f"{result.cpu / result.wall / CORES:.0%}", f"{result.wall / decode.wall:.2f}",
                     f"{result.memory / jobs:.0f}"])
    table(["", "Wall, s", "CPU, s", "Cores busy", "Wall over xz's", "Memory a job, MiB"], rows)


def profile(arguments):
    """Returns the seconds of CPU time by (thread's name, thread's id), and by library."""
    create_repository(OUT)
    run("perf", "record", "--quiet", "--output=perf.data", "--event=cpu-clock",
        f"--freq={SAMPLES_PER_SECOND}", *build_command(OUT, "--jobs", MANY_CORES, *arguments))
    threads, libraries = collections.Counter(), collections.Counter()
    samples = run("perf", "script", "--input=perf.data", "--fields=comm,tid,ip,dso")
    for line in samples.splitlines():
        name, thread, _, path = line.split(maxsplit=3)
        library = next((text for part, text in LIBRARIES.items() if part in path), "All else")
        threads[name, thread] += 1 / SAMPLES_PER_SECOND
        libraries[library] += 1 / SAMPLES_PER_SECOND
    os.remove("perf.data")
    return threads, libraries


def estimate(threads, libraries):
    total = threads.total()
    table(["Share of CPU", "In"],
          [[f"{seconds / total:.0%}", library] for library, seconds in libraries.most_common()])
    reading, writing, rest = (max(seconds for (name, _), seconds in threads.items() if name in kind)
                              for kind in (READERS, WRITERS, {"gpu-stack"}))
    print(f"Of {total:.1f} s of CPU time, the busiest reader has {reading:.1f} s, the busiest "
          f"package writer {writing:.1f} s and the main thread {rest:.1f} s.\nSo {MANY_CORES} "
          f"cores should take {max(reading + writing + rest, total / MANY_CORES):.1f} s.\n")


print("### Using the cores\n")
compare(*sys.argv[1:])
estimate(*profile(sys.argv[1:]))
shutil.rmtree(OUT)
