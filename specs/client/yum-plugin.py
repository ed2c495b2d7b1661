"""Shows gpu-doctor each yum 3 transaction that brings in a stack, a driver or a kernel.

Python 2.7.
"""
import atexit
import glob
import os
import re
import subprocess
import sys

from yum.constants import TS_INSTALL_STATES, TS_REMOVE_STATES
from yum.plugins import TYPE_CORE, PluginYumExit

MYPY = False
if MYPY:
    from typing import Any, List, Tuple  # noqa: F401

requires_api_version = "2.5"
plugin_type = (TYPE_CORE,)

WITH_TIMEOUT = "/usr/lib/gpu-stack/with-timeout"
WATCH_KERNELS = "/usr/lib/gpu-stack/watch-kernels"
JOURNAL = "/var/lib/gpu-stack/move/journal"
PREBUILT_RECORDS = "/usr/share/gpu-stack/installed/gpu-stack-driver-*-prebuilt"
REFUSAL = "gpu-doctor refused this transaction; nothing was changed."
MODULES = re.compile(r"gpu-stack-driver-.*-(dkms|prebuilt)$")
KMOD = re.compile(r"gpu-stack-driver-.*-kmod-")
GUARDED = re.compile(r"gpu-stack-([0-9]|driver-)")
DRIVER = re.compile(r"gpu-stack-driver-([0-9]+)$")
UNRESOLVED, RESOLVED = 1, 2


def ask_doctor(arguments, lines):
    # type: (List[str], List[str]) -> Tuple[int, List[Any]]
    limit = ["--move"] if arguments[-1] in ("--stage", "--confirm") else []
    command = [WITH_TIMEOUT] + limit + ["/usr/bin/gpu-doctor"] + arguments
    try:
        doctor = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError:
        return 0, []
    answer = doctor.communicate("".join(lines).encode("utf-8"))[0]
    return doctor.returncode, answer.decode("utf-8", "replace").splitlines()


def refuses(arguments, lines):
    # type: (List[str], List[str]) -> bool
    return ask_doctor(arguments, lines)[0] == 1


def releases_of(packages):
    # type: (List[Any]) -> List[str]
    """Returns `uname -r` of each kernel among them."""
    provided = [text.split() for p in packages if p.name.startswith("kernel")
                for text in p.provides_print]
    return sorted({words[-1] for words in provided if words[0] == "kernel-uname-r" and words[1:]})


def offers_in(packages):
    # type: (List[Any]) -> List[str]
    return ["%s=%s" % (p.name, p.version) for p in packages if KMOD.match(p.name)]


def hold_kernels(conduit):
    # type: (Any) -> None
    names = {p.name for p in conduit.getRpmDB().searchProvides("kernel-uname-r")}
    available = conduit.getPackages()
    kernels = [p for p in available if p.name in names]
    lines = ["kernel %s\n" % release for release in releases_of(kernels)]
    waiting = ask_doctor(["guard", "--hold-kernels"] + offers_in(available), lines)[1]
    held = [p for p in kernels if set(releases_of([p])).intersection(waiting)]
    held += [p for p in available
             if p.name.startswith("gpu-stack-driver-") and "driver " + p.version in waiting]
    for package in held:
        conduit.delPackage(package)


def bring_modules(conduit, incoming, lines):
    # type: (Any, List[Any], List[str]) -> None
    """Adds prebuilt modules, and the parts that a new driver needs on this host."""
    names = [member.name for member in incoming]
    if not any(map(MODULES.match, names)) and not glob.glob(PREBUILT_RECORDS):
        return
    kernels = ["kernel %s\n" % release for release in releases_of([m.po for m in incoming])]
    if not kernels and not any(name.startswith("gpu-stack-") for name in names):
        return
    os.environ["GPU_STACK_BRINGS_MODULES"] = "1"
    available = conduit.getPackages()
    status, needed = ask_doctor(["guard", "--modules"] + offers_in(available), lines + kernels)
    if status == 1:
        raise PluginYumExit(REFUSAL)
    # yum resolves again when a plugin has added to the transaction.
    for name, version in (line.split() for line in needed):
        builds = [p for p in available if (p.name, p.version) == (name, version)]
        if builds and name not in names:
            conduit.getTsInfo().addInstall(max(builds)).reason = "user"


def exclude_hook(conduit):
    # type: (Any) -> None
    if conduit.getConf().installroot == "/" and glob.glob(PREBUILT_RECORDS):
        hold_kernels(conduit)
    # Of an excluded driver, yum would say only that it is not available.
    words = conduit.getCmdLine()[1] or []
    asked = [word for word in words if word.startswith("gpu-stack-driver-")]
    lifted = {"all", "gpu-stack"}.intersection(conduit.getConf().disable_excludes)
    if asked and "install" in words and not lifted:
        refuses(["guard", "--explain"] + asked, [])


def explain_second_driver(conduit, incoming, outgoing):
    # type: (Any, List[Any], List[Any]) -> None
    # yum never erases a package to make room for another, and would report only the conflicts.
    installed = {p.name for p in conduit.getRpmDB().searchProvides("gpu-stack-driver")}
    staying = installed - {member.name for member in incoming + outgoing}
    for member in incoming:
        driver = DRIVER.match(member.name)
        if driver and staying:
            sys.stderr.write(
                "gpu-stack: yum cannot replace %s with %s. To move the driver:\n"
                "  sudo gpu-doctor driver %s\n" % (min(staying), member.name, driver.group(1))
            )


def postresolve_hook(conduit):
    # type: (Any) -> None
    members = conduit.getTsInfo().getMembers()
    incoming = [m for m in members if m.output_state in TS_INSTALL_STATES]
    outgoing = [m for m in members if m.output_state in TS_REMOVE_STATES]
    lines = ["install %s %s\n" % (m.name, m.version) for m in incoming]
    lines += ["remove %s %s\n" % (m.name, m.version) for m in outgoing]
    if conduit.resultcode == RESOLVED and conduit.getConf().installroot == "/":
        bring_modules(conduit, incoming, lines)
    if not any(GUARDED.match(m.name) for m in incoming):
        return
    if conduit.resultcode == UNRESOLVED:
        explain_second_driver(conduit, incoming, outgoing)
    if conduit.resultcode != RESOLVED:
        return
    # The driver belongs to the machine: it stays when the last stack goes.
    for member in incoming:
        if member.name.startswith("gpu-stack-driver-"):
            member.reason = "user"
    # Another root has neither this machine's cards nor its kernels.
    if conduit.getConf().installroot != "/":
        return
    if refuses(["guard"], lines):
        raise PluginYumExit(REFUSAL)
    os.environ["GPU_STACK_WARNED"] = "1"


def pretrans_hook(conduit):
    # type: (Any) -> None
    members = conduit.getTsInfo().getMembers()
    incoming = [m for m in members if m.output_state in TS_INSTALL_STATES]
    outgoing = [m for m in members if m.output_state in TS_REMOVE_STATES]
    if conduit.getConf().installroot != "/" or not any(MODULES.match(m.name) for m in incoming):
        return
    lines = ["install %s %s %s\n" % (m.name, m.version, m.po.localPkg()) for m in incoming]
    lines += ["remove %s %s\n" % (m.name, m.version) for m in outgoing]
    if refuses(["guard", "--stage"], lines):
        raise PluginYumExit(REFUSAL)
    # yum calls no posttrans hook after a transaction that failed.
    atexit.register(has_gone_back)


def has_gone_back():
    # type: () -> bool
    return os.path.exists(JOURNAL) and refuses(["guard", "--confirm"], [])


def posttrans_hook(conduit):
    # type: (Any) -> None
    if conduit.getConf().installroot != "/":
        return
    if has_gone_back():
        raise PluginYumExit("gpu-doctor could not confirm the new driver.")
    members = conduit.getTsInfo().getMembers()
    if any(member.name.startswith("gpu-stack-") for member in members):
        refuses(["driver", "--refresh"], [])
    kernels = releases_of([m.po for m in members if m.name.startswith("kernel")
                           and m.output_state in TS_INSTALL_STATES])
    if kernels:
        refuses(["guard", "--kernels-came"] + kernels, [])
    if os.path.exists(WATCH_KERNELS) and any(KMOD.match(m.name) for m in members):
        subprocess.call([WATCH_KERNELS])
