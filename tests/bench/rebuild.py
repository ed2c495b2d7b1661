#!/usr/bin/python3
"""Measures later runs, larger inputs or xz: rebuild.py PART CUDA_9_FIXTURE"""
import pathlib
import shutil
import sys

import containers
from measure import build_command, create_repository, fresh, measure, mebibytes, run, table

OUT = pathlib.Path("out")


def row(name, result, *more):
    return [name, f"{result.wall:.2f}", f"{result.cpu:.2f}", f"{result.memory:.0f}", *more]


def later_runs(fixture):
    toolkit, cudnn = sorted((fixture / "downloads").iterdir())
    rows = []

    def step(name, *arguments, runs=1):
        stored = mebibytes(OUT / "store/packs")
        result = measure(build_command(OUT, *arguments), runs=runs)
        rows.append(row(name, result, f"{mebibytes(OUT / 'store/packs') - stored:.0f}"))

    specs = pathlib.Path("specs")
    fresh(specs)
    (specs / "toolkit.yaml").write_text("extends: toolkit\neach-package: {section: science}\n")
    create_repository(OUT)
    step("the toolkit", toolkit)
    step("then cuDNN", toolkit, cudnn)
    step("then nothing new", toolkit, cudnn, runs=5)
    step("then a changed toolkit recipe", "--specs", specs, toolkit, cudnn)
    print("### Later runs\n")
    table(["", "Wall, s", "CPU, s", "Memory, MiB", "Newly compressed, MiB"], rows)


def toolkit_with(fixture, *libraries):
    """Returns the toolkit's tree with libcudart and the named libraries only."""
    return {path: member for path, member in containers.read_folder(fixture / "toolkit").items()
            if not path.startswith("lib64/")
            or any(f"/lib{name}." in path for name in ("cudart", *libraries))}


def scaling(fixture):
    """Builds a toolkit with 2 copies of its largest library, and then with 20.

    Each copy starts one byte later, so that the store cannot keep them as one.
    """
    library = max((fixture / "toolkit/lib64").iterdir(), key=lambda path: path.lstat().st_size)
    content = library.read_bytes()
    rows, copies = [], pathlib.Path("copies")
    fresh(copies)
    for count in (2, 20):
        for index in range(count):
            (copies / f"lib{index}.a").write_bytes(content[index:])
        tree = toolkit_with(fixture) | containers.below("lib64", containers.read_folder(copies))
        containers.write_makeself("toolkit.run", tree, codec="zstd")
        result = measure(build_command(OUT, "toolkit.run"), lambda: create_repository(OUT), runs=1)
        rows.append(row(f"{mebibytes(copies):,.0f} MiB", result))
    shutil.rmtree(copies)
    pathlib.Path("toolkit.run").unlink()
    print("### Ten times the input\n")
    table(["Unpacked", "Wall, s", "CPU, s", "Memory, MiB"], rows)


def xz(fixture):
    """Times xz on only part of the toolkit, since xz takes a second for every few megabytes."""
    toolkit = "toolkit.run"
    containers.write_makeself(toolkit, toolkit_with(fixture, "cublas", "nvrtc"), codec="zstd")
    rows = []
    for jobs in (1, 2):
        result = measure(build_command(OUT, "--compression", "xz", "--jobs", jobs, toolkit),
                         lambda: create_repository(OUT), runs=1)
        rows.append(row(f"gpu-stack --jobs {jobs}", result, f"{mebibytes(OUT, '*.deb'):.1f}"))
    own = pathlib.Path("xz")
    fresh(own)
    for deb in (OUT / "public/deb").rglob("*.deb"):
        run("sh", "-c", 'dpkg-deb --fsys-tarfile "$1" >"$2"', "sh", deb, own / deb.stem)
    result = measure(["xz", "-3", "-T1", *own.iterdir()], runs=1)
    rows.append(row("xz -3 on the debs' tar files", result, f"{mebibytes(own):.1f}"))
    shutil.rmtree(own)
    print("### xz\n")
    table(["", "Wall, s", "CPU, s", "Memory, MiB", "Debs, MiB"], rows)


{"later-runs": later_runs, "scaling": scaling, "xz": xz}[sys.argv[1]](pathlib.Path(sys.argv[2]))
shutil.rmtree(OUT)
