"""A lab whose repositories offer every row of cuda.tsv, with drivers and cards at its limits.

`gpu-stack fleet` picks a driver and a stack itself, so the lab's gpu-arch.tsv steers it. For each
driver it has a card that only that driver lists. For each compute capability it has a card that
every driver serves, so that no limit of the driver hides one of the toolkit.
"""
import csv
import pathlib
import sys

TOP = pathlib.Path(__file__).resolve().parents[3]
sys.path.insert(0, str(TOP / "tests/fixtures"))

import binaries  # noqa: E402
import containers  # noqa: E402
from containers import File  # noqa: E402

DRIVER_COLUMNS = "min_driver", "min_driver_mvc", "bundled_driver"
# The gate and each run of fleet take longer the more a repository has, so the rows are divided.
ROWS_PER_REPOSITORY = 10


def numbers(version):
    return tuple(map(int, version.split(".")))


def read_table(name):
    with open(TOP / "specs/compat" / name) as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines))


ROWS = read_table("cuda.tsv")
CHIPS = read_table("gpu-arch.tsv")


def just_below(driver):
    *head, last = driver.split(".")
    if int(last) == 0:
        return just_below(".".join(head)) + ".99"
    return ".".join([*head, str(int(last) - 1).zfill(len(last))])


def drivers_around(index):
    """Each driver that the row names and the one before it. A `?` minimum is the row above's."""
    limits = {ROWS[index][column] for column in DRIVER_COLUMNS} - {"-", "?"}
    limits.add(next(row["min_driver"] for row in ROWS[index::-1] if row["min_driver"] != "?"))
    return sorted(limits | set(map(just_below, limits)), key=numbers)


DRIVERS = sorted({driver for index in range(len(ROWS)) for driver in drivers_around(index)},
                 key=numbers)
ARCHITECTURES = {"0.9": "Earlier", "99.0": "Later"} | {
    chip["cc"]: chip["arch"] for chip in CHIPS if chip["cc"] != "?"}
CAPABILITIES = sorted(ARCHITECTURES, key=numbers)
DRIVER_CARDS = {driver: f"{0xa000 + index:04x}" for index, driver in enumerate(DRIVERS)}
CAPABILITY_CARDS = {cc: f"{0xb000 + index:04x}" for index, cc in enumerate(CAPABILITIES)}


def capabilities_around(index):
    """The last capability below the row's range, the first and last in it, and the first above."""
    least, most = numbers(ROWS[index]["cc_min"]), numbers(ROWS[index]["cc_max"])
    inside = [at for at, cc in enumerate(CAPABILITIES)
              if least <= numbers(cc) and numbers(cc)[0] <= most[0]]
    return [CAPABILITIES[at] for at in (inside[0] - 1, inside[0], inside[-1], inside[-1] + 1)]


def folder_of(index):
    """Where that row's downloads are, and the repository that is built from them."""
    return pathlib.Path("labs", str(index // ROWS_PER_REPOSITORY))


def lab_chips():
    def chip(device, **cells):
        return {**dict.fromkeys(CHIPS[0], "-"), "id_lo": device, "id_hi": device, "chip": "LAB",
                "arch": "Lab", "kernel_module": "either", **cells}

    return [*CHIPS,
            *(chip(device, cc="?", first_driver="9999.1") for device in DRIVER_CARDS.values()),
            *(chip(device, cc=cc, arch=ARCHITECTURES[cc], first_driver="1.0")
              for cc, device in CAPABILITY_CARDS.items())]


def write_driver(folder, version):
    library = f"libcuda.so.{version}"
    manifest = ["NVIDIA Accelerated Graphics Driver for Linux-x86_64", version, "", "nvidia", "",
                "", "./kernel/", "./kernel/precompiled/", f"{library} 0755 CUDA_LIB NATIVE /",
                "kernel/Makefile 0644 KERNEL_MODULE_SRC"]
    gpus = f'{{"chips": [{{"devid": "0x{DRIVER_CARDS[version]}", "name": "Lab"}}]}}'
    containers.write_tar(folder / f"NVIDIA-Linux-x86_64-{version}.tar", {
        ".manifest": File("\n".join(manifest) + "\n"), "nvidia-installer": File(""),
        "LICENSE": File("A stand-in.\n"), library: binaries.library("libcuda.so.1"),
        "kernel/Makefile": File("modules:\n"), "supported-gpus/supported-gpus.json": File(gpus),
    })


def write_toolkit(folder, row):
    major, minor = numbers(row["series"])
    containers.write_tar(folder / f"cuda-{row['version']}.tar", {
        "bin/nvcc": File("#!/bin/sh\n", 0o755), "EULA.txt": File("A stand-in.\n"),
        "version.txt": File(f"CUDA Version {row['version']}\n"),
        "include/cuda_runtime_api.h": File(f"#define CUDART_VERSION {major}0{minor}0\n"),
        f"lib64/libcudart.so.{row['series']}": binaries.library(f"libcudart.so.{row['series']}"),
    })


def main():
    """Writes ./specs and labs/*/downloads."""
    write_table(pathlib.Path("specs/compat/gpu-arch.tsv"), lab_chips())
    for index, row in enumerate(ROWS):
        downloads = folder_of(index) / "downloads"
        downloads.mkdir(parents=True, exist_ok=True)
        write_toolkit(downloads, row)
        for driver in *drivers_around(index), DRIVERS[-1]:
            write_driver(downloads, driver)


if __name__ == "__main__":
    main()
