#!/usr/bin/python3 -IS
"""Usage: judge.py record | judge.py held|following all|driver VERSION/FLAVOUR...

Runs inside a root, and never asks gpu-doctor. `record` notes the packages, and the kernels that
have a module. Otherwise it prints which of the named drivers is whole, or fails with all that is
wrong. With `driver`, the state of packages other than the driver's does not count. The flavour
"prebuilt" stands for prebuilt proprietary modules.
"""
import fnmatch
import glob
import os
import re
import subprocess
import sys

RECORD = "/mnt/record"
DEBIAN = os.path.exists("/usr/bin/dpkg")
LIBDIR = "/usr/lib/x86_64-linux-gnu" if DEBIAN else "/usr/lib64"
LICENCES = {"proprietary": "NVIDIA", "open": "MIT", "prebuilt": "NVIDIA"}
MODULE_PARTS = {"proprietary": "-dkms", "open": "-open-dkms", "prebuilt": "-prebuilt"}
DRIVER_VERSION = re.compile(r"(?<![\d.])[45]\d\d\.\d+\.\d+")
DRIVER_PACKAGE = re.compile(r"gpu-stack-driver-\d+(.*)")


def run(*command):
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    except OSError as error:
        return str(error)
    return done.stdout.strip() + (f" (exit {done.returncode})" if done.returncode else "")


def read(path):
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def packages():
    """Returns the name, version and state of each of our packages that is there at all."""
    if DEBIAN:
        listing = run("dpkg-query", "-W", "-f", "${Package} ${Version} ${Status}\n", "gpu-*")
    else:
        listing = run("rpm", "-qa", "--qf", "%{NAME} %{VERSION} install ok installed\n", "gpu-*")
    rows = [(line.split(" ", 2) + ["", ""])[:3] for line in listing.splitlines()]
    return [(name, version.partition("-")[0], state) for name, version, state in rows
            if not state.endswith((" ok not-installed", " ok config-files"))]


def module_files(kernel):
    return sorted(glob.glob(f"/lib/modules/{kernel}/[!bs]*/**/nvidia*.ko*", recursive=True))


def recorded(kind):
    return [line.split()[1] for line in read(RECORD).splitlines() if line.split()[0] == kind]


def record():
    with open(RECORD, "w") as file:
        file.writelines(f"package {name}\n" for name, _, _ in packages())
        file.writelines(f"kernel {kernel}\n" for kernel in os.listdir("/lib/modules")
                        if module_files(kernel))


def check_packages(version, flavour, everything):
    base = f"gpu-stack-driver-{version.split('.')[0]}"
    wanted = {base, base + MODULE_PARTS[flavour]}
    for name in recorded("package"):
        if not re.search("-dkms$|-prebuilt$|-kmod-", name):
            wanted.add(DRIVER_PACKAGE.sub(base + r"\1", name))
    # check_kernel() finds one that is missing.
    if flavour == "prebuilt":
        wanted.update(name for name, _, _ in packages() if name.startswith(base + "-kmod-"))
    found = [row for row in packages() if everything or DRIVER_PACKAGE.match(row[0])]
    names = sorted(name for name, _, _ in found)
    wanted = sorted(name for name in wanted if everything or DRIVER_PACKAGE.match(name))
    if names != wanted:
        yield f"the packages are {names}, not {wanted}"
    for name, its_version, state in found:
        if state != "install ok installed" or DRIVER_PACKAGE.match(name) and its_version != version:
            yield f"{name} {its_version} is '{state}'"
    if not DEBIAN:
        complaints = [run("rpm", "-V", *wanted)]
    else:
        complaints = [run("dpkg", "--verify", *wanted),
                      run("dpkg", "--audit", *([] if everything else wanted))]
        if everything and os.listdir("/var/lib/dpkg/updates"):
            yield "dpkg was interrupted, so apt will refuse to run"
    yield from (f"the package database: {line}" for text in complaints for line in text.splitlines()
                if "c /etc/gpu-stack/doctor.conf" not in line)


def check_libraries_and_tools(version):
    cache = re.findall(r"(\S+) \(libc6,x86-64.*=> (\S+)", run("ldconfig", "-p"))
    for soname in "libcuda.so.1", "libnvidia-ml.so.1":
        path = os.path.realpath(next((path for name, path in cache if name == soname), "/nothing"))
        if not path.endswith(f".so.{version}") or not read(path).endswith(version):
            yield f"the loader takes {path} for {soname}"
    for name, path in cache:
        if re.search("cuda|nvidia|nvcuvid", name) and not os.path.exists(path):
            yield f"ld.so.cache names {path}, which is not there"
    for pattern in (f"{LIBDIR}/*", f"{LIBDIR}/vdpau/*", f"{LIBDIR}/gpu-stack/**", "/usr/src/*"):
        for path in glob.glob(pattern, recursive=True):
            if set(DRIVER_VERSION.findall(os.path.realpath(path))) - {version}:
                yield f"{path} is left of another driver"
    tools = ["nvidia-smi"]
    if any(name.endswith("-fabricmanager") for name in recorded("package")):
        tools.append("nv-fabricmanager")
    for tool in tools:
        if DRIVER_VERSION.findall(said := run(tool)) != [version]:
            yield f"{tool} says: {said}"


def check_kernel(kernel, version, flavour, status):
    files, wanted = module_files(kernel), [f"version={version}", f"license={LICENCES[flavour]}"]
    if files or kernel in recorded("kernel"):
        said = run("modinfo", "-k", kernel, "nvidia", "nvidia-uvm", *files)
        fields = ["=".join(pair) for pair in re.findall(r"^(version|license): +(.*)", said, re.M)]
        if sorted(fields) != sorted(wanted * 4):
            yield f"{kernel} has the modules {files}, of which modinfo says {fields or said}"
        if flavour == "prebuilt":
            if not all("/updates/gpu-stack/" in file for file in files):
                yield f"{kernel} has the modules {files}"
        elif not re.search(rf"^nvidia/{version}, {kernel}, x86_64: installed$", status, re.M):
            yield f"DKMS does not have {version} installed for {kernel}: {status}"
    listed = sorted(f"/lib/modules/{kernel}/{line.partition(':')[0]}"
                    for line in read(f"/lib/modules/{kernel}/modules.dep").splitlines())
    if listed != files:
        yield f"modules.dep of {kernel} lists {listed}, not {files}"
    image = read(f"/boot/initrd.img-{kernel}" if DEBIAN else f"/boot/initramfs-{kernel}.img")
    packed = sorted(line.strip() for line in image.splitlines())
    if packed != sorted([f"{file}:{field}" for file in files for field in wanted]
                        + ["blacklist nouveau", "end"]):
        yield f"the initramfs of {kernel} holds {packed}"


def check_modules(version, flavour):
    status = run("dkms", "status")
    for line in status.splitlines():
        if flavour == "prebuilt" or not re.fullmatch(
                rf"nvidia/{version}, \S+, x86_64: (installed|built)", line):
            yield f"dkms status says: {line}"
    for kernel in sorted(os.listdir("/lib/modules")):
        yield from check_kernel(kernel, version, flavour, status)


def is_barred(name, version):
    """Reads the holds as the host's package manager does."""
    if DEBIAN:
        pins = re.findall(r"Package: (.*)\nPin: version (.*)\nPin-Priority: (.*)",
                          read("/etc/apt/preferences.d/gpu-stack"))
        return next((int(priority) < 0 for names, versions, priority in pins
                     if any(fnmatch.fnmatch(name, each) for each in names.split())
                     and fnmatch.fnmatch(f"{version}-1", versions)), False)
    if os.path.exists("/usr/bin/zypper"):
        locks = re.findall(r"solvable_name: (.*)(?:\nversion: (\S+) (.*))?",
                           read("/etc/zypp/locks"))
        return any(re.search(names, name) and (not sign or (sign == "!=") != (version == locked))
                   for names, sign, locked in locks)
    excludes = re.findall(r"^exclude=(.*)", read("/etc/yum.repos.d/gpu-stack.repo"), re.M)
    return any(fnmatch.fnmatch(spelling, each) for each in " ".join(excludes).split()
               for spelling in (name, f"{name}-{version}-1"))


def check_holds(version, flavour, held):
    branch = version.split(".")[0]
    base, other = f"gpu-stack-driver-{branch}", "open" if flavour != "open" else "proprietary"
    # A follower with prebuilt modules may take just the newest release that has them.
    allowed = version
    if flavour == "prebuilt" and not held and not read("/var/lib/gpu-stack/failed-updates"):
        catalog = read("/usr/share/gpu-stack/catalog")
        allowed = re.findall(rf"^prebuilt ({branch}\S+)", catalog, re.M)[-1]
    for name, its_version, barred in [
            (base, allowed, False), (base + MODULE_PARTS[flavour], allowed, False),
            (base + MODULE_PARTS[other], version, True),
            (base, f"{branch}.999.99", held or flavour == "prebuilt")]:
        if is_barred(name, its_version) != barred:
            yield f"the holds {'allow' if barred else 'bar'} {name} {its_version}"
    # The next transaction rewrites the holds from this.
    choice = dict(re.findall(r"(\w+)=(.+)", read("/var/lib/gpu-stack/driver")))
    if (choice.get("version", version) not in (branch, version) and held
            or choice.get("module") not in (None, flavour.replace("prebuilt", "proprietary"))
            or (choice.get("follow") == "yes") == held):
        yield f"the recorded choice is {choice}"


def likeliest(drivers):
    def signs(driver):
        version, flavour = driver.split("/")
        module = read((module_files(recorded("kernel")[0]) or ["/nothing"])[0])
        return (os.path.exists(f"{LIBDIR}/libcuda.so.{version}") + (f"={version}" in module)
                + (f"license={LICENCES[flavour]}" in module)
                + bool(glob.glob(f"/usr/share/gpu-stack/installed/*[0-9]{MODULE_PARTS[flavour]}")))
    return max(drivers, key=signs)


def main():
    if sys.argv[1] == "record":
        return record()
    driver = likeliest(sys.argv[3:])
    version, flavour = driver.split("/")
    wrong = [*check_packages(version, flavour, sys.argv[2] == "all"),
             *check_libraries_and_tools(version), *check_modules(version, flavour),
             *check_holds(version, flavour, sys.argv[1] == "held")]
    if wrong:
        sys.exit("\n  ".join([f"driver {driver} is not whole:", *wrong]))
    print(driver)


main()
