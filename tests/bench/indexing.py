#!/usr/bin/python3
"""Publishes one more package among 2,000, beside aptly, reprepro and createrepo_c --update."""
import itertools
import json
import os
import pathlib
import shutil
import tarfile

from measure import (RUNS, build_command, create_repository, fresh, measure, print_gate_share, run,
                     table)

PUBLISHED = 2000
RECIPE = """\
product: addon
match: [share/tool-*]
facts:
  name: {path: 'share/(tool-[0-9]+)'}
  version: "1.0"
  cuda: "8.0"
layout: [{from: "**", to: "/opt/{{name}}/$1"}]
"""


def write_tarballs(folder, numbers):
    fresh(folder)
    for number in numbers:
        with tarfile.open(folder / f"tool-{number}.tar", "w") as tar:
            tar.addfile(tarfile.TarInfo(f"share/tool-{number}"))


def package_files(repository, suffix):
    return {path.name: path for path in (repository / "public" / suffix).rglob(f"*.{suffix}")}


def stage_each(files, folder):
    """Returns a `prepare` step that leaves the next of the files alone in the folder."""
    remaining = iter(files)

    def prepare():
        fresh(folder)
        shutil.copy(next(remaining), folder)
    return prepare


def time_aptly(old, new, key):
    fresh(pathlib.Path("aptly"))
    pathlib.Path("aptly.conf").write_text(json.dumps({"rootDir": os.path.abspath("aptly")}))
    aptly = "aptly -config=aptly.conf"
    run("sh", "-ec", f"{aptly} repo create -distribution=stable lab; {aptly} repo add lab {old}; "
        f"{aptly} publish repo -batch -skip-contents -skip-bz2 -gpg-key={key} lab 2>&1")
    return measure(["sh", "-ec", f"{aptly} repo add lab next; {aptly} publish update -batch "
                    f"-skip-contents -skip-bz2 -gpg-key={key} stable"],
                   stage_each(new, pathlib.Path("next")))


def time_reprepro(old, new, key):
    fresh(pathlib.Path("reprepro/conf"))
    pathlib.Path("reprepro/conf/distributions").write_text(
        f"Codename: stable\nArchitectures: amd64\nComponents: main\nSignWith: {key}\n")
    run("sh", "-ec", f"reprepro -b reprepro includedeb stable {old}/*")
    return measure(["sh", "-ec", "reprepro -b reprepro includedeb stable next/*"],
                   stage_each(new, pathlib.Path("next")))


def time_createrepo(old, new, key):
    remaining = iter(new)
    run("createrepo_c", "--no-database", old)
    return measure(["sh", "-ec", f"createrepo_c --update --no-database {old}; "
                    f"gpg --yes -u {key} --detach-sign --armor {old}/repodata/repomd.xml"],
                   lambda: shutil.copy(next(remaining), old))


def main():
    repository, tarballs, specs = map(pathlib.Path, ("repository", "tarballs", "specs"))
    fresh(specs)
    (specs / "tool.yaml").write_text(RECIPE)
    write_tarballs(tarballs, range(PUBLISHED))
    run(pathlib.Path(__file__).parent / "../fixtures/stand-ins.py", tarballs,
        "cuda_8.0.27_linux.run")
    create_repository(repository)
    run(*build_command(repository, "--specs", specs, tarballs))
    old = {suffix: package_files(repository, suffix) for suffix in ("deb", "rpm")}
    for suffix, files in old.items():
        fresh(pathlib.Path(suffix))
        for path in files.values():
            shutil.copy(path, suffix)

    numbers = itertools.count(PUBLISHED)
    ours = measure(build_command(repository, tarballs),
                   lambda: write_tarballs(tarballs, [next(numbers)]))
    results = {"gpu-stack: packaging, the gate and both indexes": ours}
    new = {suffix: [path for name, path in package_files(repository, suffix).items()
                    if name not in files and "-tool-" in name][:RUNS]
           for suffix, files in old.items()}
    key = os.environ["BENCH_FINGERPRINT"]
    aptly = results["aptly: the apt index"] = time_aptly("deb", new["deb"], key)
    results["reprepro: the apt index"] = time_reprepro("deb", new["deb"], key)
    createrepo = time_createrepo("rpm", new["rpm"], key)
    results["createrepo_c --update: the yum index"] = createrepo
    print(f"### One more package among {len(old['deb']):,}\n")
    table(["", "Wall, s", "CPU, s"],
          [[name, f"{result.wall:.2f}", f"{result.cpu:.2f}"] for name, result in results.items()])
    ratio = ours.wall / (aptly.wall + createrepo.wall)
    print(f"gpu-stack takes {ratio:.2f} times as long as aptly and createrepo_c together; "
          "the target is at most 1.\n")
    print_gate_share(ours.gate)


main()
