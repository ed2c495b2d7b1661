"""Shows gpu-doctor each dnf transaction that brings in a stack, a driver or a kernel."""
import atexit
import glob
import os
import re
import subprocess
import sys

import dnf
import dnf.exceptions
import hawkey
import libdnf.transaction

MYPY = False
if MYPY:
    from typing import Any, Iterable, List, Tuple  # noqa: F401

WITH_TIMEOUT = "/usr/lib/gpu-stack/with-timeout"
WATCH_KERNELS = "/usr/lib/gpu-stack/watch-kernels"
JOURNAL = "/var/lib/gpu-stack/move/journal"
RECORDS = "/usr/share/gpu-stack/installed/gpu-stack-driver-"
REFUSAL = "gpu-doctor refused this transaction; nothing was changed."
MODULES = re.compile(r"gpu-stack-driver-.*-(dkms|prebuilt)$")
KMOD = re.compile(r"gpu-stack-driver-.*-kmod-")
KERNEL = "kernel-uname-r"
GUARDED = re.compile(r"gpu-stack-([0-9]|driver-)")
OURS = re.compile(r"gpu-stack-|gpu-doctor$")
STACK = re.compile(r"gpu-stack-[0-9.]+$")


def ask_doctor(arguments, text=""):
    # type: (List[str], str) -> Tuple[int, List[str]]
    limit = ["--move"] if arguments[-1] in ("--stage", "--confirm") else []
    command = [WITH_TIMEOUT] + limit + ["/usr/bin/gpu-doctor"] + arguments
    try:
        doctor = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError:
        return 0, []
    answer = doctor.communicate(text.encode("utf-8"))[0]
    return doctor.returncode, answer.decode("utf-8", "replace").splitlines()


def run_doctor(arguments, text=""):
    # type: (List[str], str) -> int
    return ask_doctor(arguments, text)[0]


def releases_of(packages):
    # type: (Iterable[Any]) -> List[str]
    """Returns `uname -r` of each kernel among them."""
    provided = (str(capability).split() for p in packages for capability in p.provides)
    return sorted({words[-1] for words in provided if words[0] == KERNEL and words[1:]})


def kernel_lines(packages):
    # type: (Iterable[Any]) -> List[str]
    return ["kernel %s\n" % release for release in releases_of(packages)]


def transaction_lines(transaction):
    # type: (Any) -> List[str]
    lines = ["install %s %s %s\n" % (p.name, p.version, p.arch) for p in transaction.install_set]
    return lines + ["remove %s %s\n" % (p.name, p.version) for p in transaction.remove_set]


def with_dependants(everything, held):
    # type: (Any, Any) -> Any
    """Adds what cannot be installed without `held`, over which `dnf --best` would fail."""
    while True:
        rest = everything.difference(held)
        lost = [
            package
            for package in rest.available().filter(requires=held)
            if any(held.filter(provides=need) and not rest.filter(provides=need)
                   for need in package.requires)
        ]
        if not lost:
            return held
        held = held.union(everything.filter(pkg=lost))


def has_gone_back():
    # type: () -> bool
    return os.path.exists(JOURNAL) and run_doctor(["guard", "--confirm"]) == 1


class GpuStack(dnf.Plugin):  # type: ignore[misc]
    name = "gpu-stack"

    def available(self):
        # type: () -> Any
        """Leaves out other architectures' packages, which dnf lists but cannot install."""
        return self.base.sack.query().available().filter(arch=self.base.sack.list_arches())

    def kmods(self):
        # type: () -> Any
        return self.available().filter(name__glob="gpu-stack-driver-*-kmod-*")

    def offers(self):
        # type: () -> List[str]
        return ["%s=%s" % (p.name, p.version) for p in self.kmods()]

    def hold_kernels(self):
        # type: () -> None
        everything = self.base.sack.query()
        kernels = everything.filter(provides=KERNEL)
        new = kernels.available().filter(name=[p.name for p in kernels.installed()])
        arguments = ["guard", "--hold-kernels"] + self.offers()
        waiting = ask_doctor(arguments, "".join(kernel_lines(new)))[1]
        held = [p for p in kernels.available() if set(releases_of([p])) & set(waiting)]
        drivers = everything.available().filter(name__glob="gpu-stack-driver-*")
        held += [p for p in drivers if "driver " + p.version in waiting]
        if held:
            self.base.sack.add_excludes(with_dependants(everything, everything.filter(pkg=held)))

    def bring_modules(self):
        # type: () -> bool
        """Adds prebuilt modules, and the parts that a new driver needs on this host.

        Returns whether there were any, and so it has resolved the transaction again.
        """
        transaction = self.base.transaction
        kernels = kernel_lines(transaction.install_set)
        names = [p.name for p in transaction.install_set]
        concerns_host = kernels or any(name.startswith("gpu-stack-") for name in names)
        if not (any(map(MODULES.match, names))
                or concerns_host and glob.glob(RECORDS + "*-prebuilt")):
            return False
        os.environ["GPU_STACK_BRINGS_MODULES"] = "1"
        lines = "".join(transaction_lines(transaction) + kernels)
        status, needed = ask_doctor(["guard", "--modules"] + self.offers(), lines)
        if status == 1:
            raise dnf.exceptions.Error(REFUSAL)
        missing = [line.split() for line in needed if line.split()[0] not in names]
        if not missing or getattr(self, "has_added_modules", False):
            return False
        self.has_added_modules = True
        for name, version in missing:
            for package in self.available().filter(name=name, version=version).latest():
                self.base.package_install(package, strict=True)
        self.base.resolve(bool(self.cli and self.cli.demands.allow_erasing))
        return True

    def excluded_releases(self, names):
        # type: (List[str]) -> List[str]
        """Returns NAME=VERSION for each name that has only excluded releases, as when the held
        one has left the repository."""
        sack = self.base.sack
        missing = [name for name in names if not sack.query().filter(name=name)]
        if not missing:
            return []
        newest = sack.query(flags=hawkey.IGNORE_EXCLUDES).filter(name=missing).latest()
        return ["%s=%s" % (package.name, package.version) for package in newest]

    def sack(self):
        # type: () -> None
        if self.base.conf.installroot == "/" and glob.glob(RECORDS + "*-prebuilt"):
            self.hold_kernels()
        # Of an excluded driver, dnf would say only that it is filtered out.
        if "install" not in sys.argv or self.base.conf.disable_excludes:
            return
        asked = [word for word in sys.argv if word.startswith("gpu-stack-driver-")]
        if asked:
            run_doctor(["guard", "--explain"] + asked + self.excluded_releases(asked))
        elif any(map(STACK.match, sys.argv)) and not self.base.sack.query().filter(
            provides="gpu-stack-driver"
        ):
            sys.stderr.write(
                "gpu-stack: the repository has no driver that was chosen for this machine. "
                "To choose again:\n  sudo gpu-doctor driver\n"
            )

    def resolved(self):
        # type: () -> None
        transaction = self.base.transaction
        if not transaction or (self.base.conf.installroot == "/" and self.bring_modules()):
            return
        # --forcearch lets in another architecture's packages, even its gpu-doctor.
        guarded = OURS if self.base.conf.ignorearch else GUARDED
        if not any(guarded.match(p.name) for p in transaction.install_set):
            return
        # The driver belongs to the machine: it stays when the last stack goes.
        for item in transaction:
            if item.name.startswith("gpu-stack-driver-") and item.pkg in transaction.install_set:
                item.reason = libdnf.transaction.TransactionItemReason_USER
        # Another root has neither this machine's cards nor its kernels.
        if self.base.conf.installroot != "/":
            return
        if run_doctor(["guard"], "".join(transaction_lines(transaction))) == 1:
            raise dnf.exceptions.Error(REFUSAL)
        os.environ["GPU_STACK_WARNED"] = "1"

    def pre_transaction(self):
        # type: () -> None
        incoming = self.base.transaction.install_set
        if self.base.conf.installroot != "/" or not any(MODULES.match(p.name) for p in incoming):
            return
        lines = ["install %s %s %s\n" % (p.name, p.version, p.localPkg()) for p in incoming]
        lines += ["remove %s %s\n" % (p.name, p.version) for p in self.base.transaction.remove_set]
        if run_doctor(["guard", "--stage"], "".join(lines)) == 1:
            raise dnf.exceptions.Error(REFUSAL)
        # dnf calls no plugin after a transaction that failed.
        atexit.register(has_gone_back)

    def transaction(self):
        # type: () -> None
        if self.base.conf.installroot != "/":
            return
        if has_gone_back():
            raise dnf.exceptions.Error("gpu-doctor could not confirm the new driver.")
        changed = self.base.transaction.install_set | self.base.transaction.remove_set
        if any(p.name.startswith("gpu-stack-") for p in changed):
            run_doctor(["driver", "--refresh"])
        kernels = releases_of(self.base.transaction.install_set)
        if kernels:
            run_doctor(["guard", "--kernels-came"] + kernels)
        if os.path.exists(WATCH_KERNELS) and any(KMOD.match(p.name) for p in changed):
            subprocess.call([WATCH_KERNELS])
