"""A fake Rocky Linux host on which gpu-doctor's advice can be followed.

gpu-doctor runs in a chroot of the host, so `driver` and the guard work on its files. dnf and the
move of a driver are acted out here: dnf honours the excludes that gpu-doctor wrote, and has the
guard judge its transaction.
"""
import fnmatch
import pathlib
import re
import shlex
import shutil
import subprocess

CHROOT = "/usr/sbin/chroot"
REPO_FILE = "etc/yum.repos.d/gpu-stack.repo"
NVLSM = "gpu-stack-nvlsm", "2025.06.6"
# What `rpm -qa` prints is in /packages. No file is changed, and every header package is there.
RPM = '#!/bin/sh\n[ "$1" != -qa ] || while read -r line; do echo "$line"; done </packages\n'


class Refused(Exception):
    pass


def numbers(version):
    return tuple(map(int, re.findall(r"\d+", version)))


def series_of(version):
    return ".".join(version.split(".")[:2])


def driver_package(version, part=""):
    return f"gpu-stack-driver-{numbers(version)[0]}{part}"


def module_package(version, module, kind):
    return driver_package(version, f"-open-{kind}" if module == "open" else f"-{kind}")


def kmod_package(version, module, kernel):
    return module_package(version, module, "kmod-rocky-" + re.sub("[^a-z0-9]", ".", kernel))


class Catalog:
    """`packages` is what dnf can install, even when the text is of a release that lists none."""

    def __init__(self, text=""):
        self.lines = text.splitlines()
        self.packages = {(words[2], words[1]) for words in map(str.split, self.lines)
                         if words[0] == "package"}
        self.lists_packages = True

    def add(self, line, version, names):
        self.lines += [line] if line else []
        self.packages |= {(name, version) for name in names}

    def add_driver(self, version, graphics=True):
        for module in ["proprietary", "open"][:1 + (numbers(version)[0] >= 515)]:
            self.add(f"driver {version} {module}", version,
                     [driver_package(version), module_package(version, module, "dkms")])
        self.add(None, version, [driver_package(version, "-graphics")][:graphics])

    def add_part(self, part, version):
        if part == "nvlsm":
            self.add(None, NVLSM[1], NVLSM[:1])
        else:
            self.add(None, version, [driver_package(version, f"-{part}")])

    def add_prebuilt(self, version, module, kernel):
        name = kmod_package(version, module, kernel)
        self.add(f"prebuilt {version} {module}", version,
                 [module_package(version, module, "prebuilt")])
        self.add(f"kmod {version} {module} {name} {kernel}", version, [name])

    def add_stack(self, version):
        base = f"gpu-stack-{series_of(version)}"
        self.add(f"stack {series_of(version)} {version}", version,
                 [base, f"{base}-toolkit", f"{base}-runtime", f"{base}-caffe-deps",
                  f"{base}-torch7-deps"])

    def add_cudnn(self, series, version):
        base = f"gpu-stack-{series}-cudnn{numbers(version)[0]}"
        self.add(f"addon {series} cudnn {version}", version, [base, f"{base}-dev"])

    def text(self):
        lines = {line for line in self.lines if not line.startswith("package ")}
        if self.lists_packages:
            lines |= {f"package {version} {name} 1000 100 1" for name, version in self.packages}
        return "".join(line + "\n" for line in sorted(lines))


def make_chroot(root, doctor):
    programs = {"usr/bin/gpu-doctor": doctor, "bin/sh": "/bin/sh", "usr/bin/dnf": "/bin/true",
                "usr/bin/update-alternatives": "/bin/true"}
    listing = subprocess.check_output(["ldd", *programs.values()], text=True)
    programs |= {path[1:]: path for path in re.findall(r"(/\S+) \(0x", listing)}
    for path, source in programs.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / path)
    (root / "usr/bin/rpm").write_text(RPM)
    (root / "usr/bin/rpm").chmod(0o755)
    (root / "dev").mkdir(exist_ok=True)
    (root / "dev/null").touch()


class Host:
    def __init__(self, root, catalog, kernel, cards, traits):
        self.root, self.catalog, self.kernel = pathlib.Path(root), catalog, kernel
        self.cards, self.traits = cards, set(traits)
        self.installed = {}
        self.runfile = None
        self.log = []

    def file(self, path, *lines):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text("".join(line + "\n" for line in lines))

    def remove(self, *folders):
        for folder in folders:
            if (self.root / folder).exists():
                shutil.rmtree(self.root / folder)

    def boot(self):
        """Replaces whatever host was in the chroot."""
        self.remove("etc", "sys", "proc", "boot", "var", "run", "lib/modules", "usr/lib/gpu-stack",
                    "usr/lib/xorg")
        self.file("etc/os-release", "ID=rocky", "VERSION_ID=9.4")
        self.file(REPO_FILE, "[gpu-stack]")
        self.file("etc/yum.repos.d/epel.repo", "[epel]", "enabled=1")
        self.file("proc/sys/kernel/osrelease", self.kernel)
        self.file("proc/1/comm", "init")
        self.file("run/udev/control")
        self.file(f"boot/vmlinuz-{self.kernel}")
        self.file(f"lib/modules/{self.kernel}/kernel/stand-in")
        self.file(f"lib/modules/{self.kernel}/build/Makefile")
        self.file("usr/lib/gpu-stack/dnf-plugin.py", "--modules" * ("hook" in self.traits))
        devices = [("8086", "1237", "060000"), *(("10de", card, "030000") for card in self.cards),
                   *[("10de", "1af1", "068000")] * ("nvswitch" in self.traits)]
        for number, device in enumerate(devices):
            folder = f"sys/bus/pci/devices/0000:{number:02x}:00.0"
            for name, value in zip(("vendor", "device", "class"), device):
                self.file(f"{folder}/{name}", f"0x{value}")
            self.file(f"{folder}/boot_vga", str(int(number == 1 and "desktop" in self.traits)))
        (self.root / "usr/bin/Xorg").unlink(missing_ok=True)
        if "desktop" in self.traits:
            self.file("usr/bin/Xorg")
        if "dkms-only" in self.traits:
            self.file("etc/gpu-stack/doctor.conf", "modules = dkms")
        if "imex" in self.traits:
            self.file("etc/nvidia-imex/nodes_config.cfg", "192.0.2.1")
        self.write_packages()

    def driver(self):
        """Returns the installed driver's version, flavour and kind of modules, or None."""
        for name, version in self.installed.items():
            if found := re.fullmatch(r"gpu-stack-driver-\d+(-open)?-(dkms|prebuilt)", name):
                return version, "open" if found[1] else "proprietary", found[2]
        return None

    def write_library(self, folder, name, version, link):
        self.file(f"{folder}/{name}.so.{version}")
        (self.root / folder / f"{name}.so.{link}").symlink_to(f"{name}.so.{version}")

    def write_packages(self):
        self.remove("usr/share", "usr/local", "usr/lib64", "var/lib/nvidia")
        self.file("usr/share/gpu-stack/catalog", self.catalog.text())
        self.file("packages", *(f"{name}|{version}-1.x86_64|1000"
                                for name, version in self.installed.items()))
        for name, version in self.installed.items():
            self.file(f"usr/share/gpu-stack/installed/{name}", *self.unpack(name, version))
        if self.runfile:
            self.file("var/lib/nvidia/log", f"1.0-1 ({self.runfile})")
        if version := self.runfile or (self.driver() or [None])[0]:
            for library in "libcuda", "libnvidia-ml":
                self.write_library("usr/lib64", library, version, 1)
        self.doctor("driver", "--refresh", must_pass=True)

    def unpack(self, name, version):
        """Returns the package's lines for the catalog of what is installed."""
        if found := re.fullmatch(r"gpu-stack-([\d.]+)-runtime", name):
            self.file(f"usr/local/cuda-{found[1]}/bin/nvcc")
            self.write_library(f"usr/local/cuda-{found[1]}/lib64", "libcudart", version, found[1])
            return [f"stack {found[1]} {version}"]
        if found := re.fullmatch(r"gpu-stack-([\d.]+)-cudnn(\d+)", name):
            self.write_library(f"usr/local/cuda-{found[1]}/lib64", "libcudnn", version, found[2])
            return [f"addon {found[1]} cudnn {version}"]
        if name.endswith(("-dkms", "-prebuilt")):
            _, module, kind = self.driver()
            return [f"{word} {version} {module}" for word in {"driver", kind} - {"dkms"}]
        return [line for line in self.catalog.lines if line.startswith(f"kmod {version} ")
                and name in line.split()]

    def doctor(self, *arguments, stdin="", must_pass=False):
        # A preexec_fn would make Python copy its memory for each of the many calls.
        done = subprocess.run([CHROOT, self.root, "/usr/bin/gpu-doctor", *arguments], input=stdin,
                              env={"PATH": "/usr/bin"}, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        if "--refresh" not in arguments and "--json" not in arguments:
            self.log.append(f"$ gpu-doctor {' '.join(arguments)}\n{stdin}{done.stdout}")
        if done.returncode not in ((0,) if must_pass else (0, 1, 3)):
            raise Refused(f"gpu-doctor {' '.join(arguments)} ended with {done.returncode}")
        return done

    def available(self, pattern):
        """Returns the newest package with such a name that no exclude bars, or None."""
        globs = (self.root / REPO_FILE).read_text().partition("exclude=")[2].split()
        allowed = [(name, version) for name, version in self.catalog.packages
                   if re.fullmatch(pattern, name) and not any(
                       fnmatch.fnmatchcase(spelling, glob) for glob in globs
                       for spelling in (name, f"{name}-{version}-1"))]
        return max(allowed, key=lambda package: (numbers(package[1]), package), default=None)

    def need(self, wanted, pattern):
        if not any(re.fullmatch(pattern, name) for name in self.installed | wanted):
            if not (package := self.available(pattern)):
                raise Refused(f"dnf finds no {pattern}")
            wanted[package[0]] = package[1]

    def resolve(self, names):
        wanted = {}
        for name in names:
            self.need(wanted, re.escape(name))
            if found := re.fullmatch(r"(gpu-stack-[\d.]+)(-toolkit|-.*-deps)?", name):
                self.need(wanted, re.escape(f"{found[1]}-runtime"))
            if name.endswith("-dev"):
                self.need(wanted, re.escape(name.removesuffix("-dev")))
            if re.fullmatch(r"gpu-stack-([\d.]+|driver-.*)", name):
                self.need(wanted, r"gpu-stack-driver-\d+")
                branch = next(name for name in self.installed | wanted
                              if re.fullmatch(r"gpu-stack-driver-\d+", name))
                self.need(wanted, branch + "(-open)?-(dkms|prebuilt)")
        if len({version for name, version in (self.installed | wanted).items()
                if "-driver-" in name}) > 1:
            raise Refused("dnf would mix the packages of two drivers")
        return wanted

    def install(self, names):
        wanted = self.resolve(names)
        if "hook" in self.traits:
            added = self.doctor("guard", "--modules", must_pass=True, stdin="".join(
                f"install {name} {version}\n" for name, version in wanted.items())).stdout
            wanted = self.resolve([*names, *added.split()[::2]])
        self.doctor("guard", must_pass=True, stdin="".join(
            f"install {name} {version}\n" for name, version in wanted.items()))
        self.installed |= wanted
        version, module, kind = self.driver() or [None] * 3
        if kind == "prebuilt":
            kmod = kmod_package(version, module, self.kernel)
            if "hook" not in self.traits and kmod not in self.installed:
                raise Refused(f"nothing brings {kmod}")
            self.installed[kmod] = version
        self.write_packages()

    def move(self, *arguments):
        """Takes the driver that a dry run announces, with the old parts and its changes."""
        said = self.doctor("driver", "--dry-run", *arguments, must_pass=True).stdout
        if not (found := re.search(r"^Would move .* to (?:driver )?([\d.]*\d)(.*)", said, re.M)):
            return
        version, module = found[1], "open" if "open" in found[2] else "proprietary"
        kind = "prebuilt" if "prebuilt" in found[2] else "dkms"
        parts = [part for part in ("-graphics", "-fabricmanager", "-nscq", "-imex")
                 if any(name.endswith(part) for name in self.installed)
                 and not (part == "-nscq" and "without NSCQ" in said)]
        added = re.findall(r"gpu-stack-[\w-]+", "".join(re.findall("cards need: .*", said)))
        if NVLSM[0] in added:
            added.remove(NVLSM[0])
            self.installed |= dict([NVLSM])
        names = [*(driver_package(version, part) for part in ["", *parts]), *added,
                 module_package(version, module, kind),
                 *[kmod_package(version, module, self.kernel)] * (kind == "prebuilt")]
        for name in names:
            if (name, version) not in self.catalog.packages:
                raise Refused(f"the move needs {name} {version}, which is not published")
        self.installed = {name: old for name, old in self.installed.items()
                          if "-driver-" not in name} | dict.fromkeys(names, version)
        self.write_packages()

    def paste(self, line):
        self.log.append(f"pasted: {line}\n")
        words = shlex.split(line)
        if words[:3] == ["sudo", "dnf", "install"]:
            self.install(words[3:])
        elif words[:4] == ["sudo", "gpu-doctor", "driver", "--install"] and not self.driver():
            said = self.doctor(*words[2:], "--dry-run", must_pass=True).stdout
            self.doctor("driver", *words[4:], must_pass=True)
            self.install(re.search(r"^Would install .*: (.*)\.$", said, re.M)[1].split(", "))
        elif words[:3] == ["sudo", "gpu-doctor", "driver"] and self.driver():
            self.move(*words[3:])
        elif words[:3] == ["sudo", "gpu-doctor", "driver"]:
            self.doctor(*words[2:], must_pass=True)
        elif words == ["sudo", "gpu-doctor", "migrate", "--apply"]:
            self.runfile = None
            self.write_packages()
        elif words[:2] not in (["gpu-doctor", "migrate"], ["gpu-doctor", "test"]):
            raise Refused(f"this host cannot run '{line}'")
