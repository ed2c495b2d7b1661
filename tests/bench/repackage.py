#!/usr/bin/python3
"""Usage: repackage.py TITLE [--OPTION=VALUE...] DOWNLOAD...

Compares gpu-stack with the stock tools (stock-chain.sh) and with a lower bound (floor.c).
"""
import json
import os
import pathlib
import re
import shutil
import sys

from measure import (build_command, create_repository, fresh, measure, mebibytes,
                     print_gate_share, run, table)

HERE = pathlib.Path(__file__).parent


def floor_layers(path, scratch, roles="d"):
    """Returns floor.c's arguments for a download and the runfiles inside it."""
    with open(path, "rb") as download:
        head = download.read(1 << 20)
    offset = 0
    if head.startswith(b"#!"):
        line = int(re.search(rb"(?:^skip=|OLDSKIP=)(\d+)", head, re.M)[1])
        offset = len(head) - len(head.split(b"\n", line - 1)[-1])
        roles += "m" if re.search(rb'^MD5="?0*[1-9a-f]', head, re.M) else ""
    codec = {0x1f: "gzip", 0x28: "zstd", 0xfd: "xz"}[head[offset]]
    folder = scratch / f"{path.name}.nested"
    fresh(folder)
    if "d" in roles and offset:
        run("sh", "-c", 'tail -c "+$1" "$2" | tar -I "$3" -xC "$4" --wildcards "*.run" 2>&1 || :',
            "sh", offset + 1, path, codec, folder)
    nested = sorted(folder.rglob("*.run"))
    is_wrapper = sum(inner.stat().st_size for inner in nested) > path.stat().st_size / 2
    return [roles + ("" if is_wrapper else "p"), path, offset] + [
        word for inner in nested for word in floor_layers(inner, scratch, "-")]


def compare(options, downloads):
    out = pathlib.Path("out").absolute()
    results = {}

    def record(name, result, scratch):
        results[name] = {**vars(result), "scratch": scratch, "size": mebibytes(out, "*.deb")}

    result = measure(build_command(out, *options, *downloads), lambda: create_repository(out))
    record("gpu-stack", result, mebibytes(out / "store"))
    for codec, level in (("gzip", 6), ("zstd", 3)):
        result = measure([HERE / "stock-chain.sh", codec, out, *downloads], lambda: fresh(out))
        record(f"stock chain, {codec} -{level}", result, mebibytes(out / "work"))
    scratch = pathlib.Path("layers")
    layers = [word for path in downloads for word in floor_layers(path, scratch)]
    floor = pathlib.Path(os.environ["BUILD"], "tests/floor")
    record("floor, one thread", measure([floor, out / "floor", *layers], lambda: fresh(out)), 0)
    shutil.rmtree(scratch)
    shutil.rmtree(out)
    return results


def main(title, *words):
    options = [word for word in words if word.startswith("--")]
    results = compare(options, [pathlib.Path(word).absolute() for word in words[len(options):]])
    ours, gzip, zstd, floor = results.values()
    print(f"### {title}\n")
    table(["", "Wall, s", "CPU, s", "Memory, MiB", "Scratch, MiB", "Debs, MiB", "Runs"],
          [[name, f"{row['wall']:.1f}", f"{row['cpu']:.1f}", f"{row['memory']:.0f}",
            f"{row['scratch']:.0f}", f"{row['size']:.1f}", row["runs"]]
           for name, row in results.items()])
    print(f"{gzip['wall'] / ours['wall']:.1f} times as fast as the gzip chain and "
          f"{zstd['wall'] / ours['wall']:.1f} times as fast as the zstd chain, in "
          f"{ours['cpu'] / floor['cpu']:.2f} times the floor's CPU time,\nwith the cores "
          f"{ours['cpu'] / ours['wall'] / len(os.sched_getaffinity(0)):.0%} busy. The debs are "
          f"{ours['size'] / gzip['size']:.3f} times the size of gzip -6's.\n", flush=True)
    print_gate_share(ours["gate"])
    with open("results.jsonl", "a") as lines:
        print(json.dumps({"title": title, "results": results}), file=lines)


main(*sys.argv[1:])
