#!/usr/bin/python3 -IS
"""Runs gpu-stack-recover.service inside a root, as systemd would at boot."""
import glob
import os
import shlex
import subprocess
import sys


def conditions_hold(paths):
    def holds(path):
        return os.path.exists(path.lstrip("!")) != path.startswith("!")
    any_of = [holds(path[1:]) for path in paths if path.startswith("|")]
    return all(holds(path) for path in paths if not path.startswith("|")) and any(any_of or [True])


def main():
    links = [link for folder in ("/etc", "/usr/lib", "/lib")
             for link in glob.glob(f"{folder}/systemd/system/*.wants/gpu-stack-recover.service")]
    if not links:
        sys.exit("boot.py: gpu-stack-recover.service is not enabled")
    with open(links[0]) as unit:
        settings = [line.strip().partition("=")[::2] for line in unit]

    def values(name):
        return [value for key, value in settings if key == name]
    if not conditions_hold(values("ConditionPathExists")):
        return print("boot.py: nothing to do")
    environment = {"PATH": os.environ["PATH"]}
    environment.update(word.split("=", 1) for line in values("Environment")
                       for word in shlex.split(line))
    for line in values("ExecStart"):
        status = subprocess.call(shlex.split(line.lstrip("-")), env=environment)
        if status != 0 and not line.startswith("-"):
            return status if status > 0 else 128 - status


sys.exit(main())
