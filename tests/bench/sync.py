#!/usr/bin/python3
"""Usage: sync.py FOLDER

Times `sync` of the CUDA 13.0 archives in FOLDER, beside fetching alone and building alone.
A server on loopback sends them over one link, at the rate that makes those two take equally long.
"""
import functools
import http.server
import os
import pathlib
import shutil
import sys
import threading
import time

import nvidia_site
from measure import MIB, build_command, create_repository, fresh, measure, table

RELEASE = "13.0.2"
CHUNK = 256 << 10
WORK = pathlib.Path("sync").absolute()
REDIST = pathlib.Path(nvidia_site.COMPUTE, "cuda/redist")


class Link:
    """Shares `rate` bytes a second evenly among the connections."""

    def __init__(self, rate):
        self.rate, self.free_at, self.lock = rate, 0, threading.Lock()

    def wait_for(self, size):
        with self.lock:
            # A sleep that ran a little late is made up for, but an idle link saves nothing up.
            self.free_at = until = max(self.free_at, time.monotonic() - 0.05) + size / self.rate
        time.sleep(max(until - time.monotonic(), 0))


class Handler(http.server.SimpleHTTPRequestHandler):
    def copyfile(self, source, out):
        while data := source.read(CHUNK):
            self.server.link.wait_for(len(data))
            out.write(data)

    def log_message(self, *arguments):
        pass


def lay_out(archives):
    folder = WORK / "site" / REDIST
    fresh(folder)
    for archive in archives:
        (folder / archive.name).symlink_to(archive)
    nvidia_site.add_index(WORK / "site", "cuda", RELEASE, {
        archive.name.split("-")[0]: {nvidia_site.platform(): {"relative_path": archive.name}}
        for archive in archives})
    return folder


def serve(rate):
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=WORK / "site"))
    server.link = Link(rate)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["no_proxy"] = "*"
    return f"http://127.0.0.1:{server.server_port}"


def main(folder):
    archives = sorted(pathlib.Path(folder).absolute().glob("*.tar.xz"))
    size = sum(archive.stat().st_size for archive in archives)
    out, lab = WORK / "out", WORK / "lab.yaml"

    def start_anew():
        create_repository(out)
        lab.with_suffix(".lock").unlink(missing_ok=True)

    building = measure(build_command(out, lay_out(archives)), start_anew)
    rate = size / building.wall
    url = serve(rate)
    addresses = [f"{url}/{REDIST}/{archive.name}" for archive in archives]
    fetching = measure(["curl", "-fsSZ", "--parallel-max", 4, "--output-dir", out,
                        "--remote-name-all", *addresses], lambda: fresh(out), runs=1)
    lab.write_text(f'stacks: [{RELEASE}]\nmirrors: {{"https://": "{url}/"}}\n')
    both = measure(["gpu-stack", "sync", "--accept-license", "--repo", out, lab], start_anew)
    shutil.rmtree(WORK)

    print(f"### `sync` of {len(archives)} CUDA 13.0 archives, {size / MIB:.0f} MiB at "
          f"{rate / MIB:.0f} MiB/s\n")
    rows = {"fetching alone, with curl": fetching, "building alone": building, "`sync`": both}
    table(["", "Wall, s", "CPU, s", "Memory, MiB", "Runs"],
          [[name, f"{row.wall:.1f}", f"{row.cpu:.1f}", f"{row.memory:.0f}", row.runs]
           for name, row in rows.items()])
    print(f"`sync` takes {both.wall / (fetching.wall + building.wall):.2f} times the sum of the "
          "other two.\n", flush=True)


main(*sys.argv[1:])
