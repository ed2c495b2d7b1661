"""Usage: python2 drive-plugin.py PLUGIN STEPS [STATE:NAME:VERSION]...

Calls hooks of a yum plugin as yum 3.4.3 does, since no current distribution packages yum itself.
STEPS are hooks, with commas between them; the step "rpm" installs the packages from /srv/gpu.
Prints each package's reason afterwards. The states are install, update, updated and erase; "keep"
for an installed driver outside the transaction, which yum then cannot resolve; "have" for an
installed kernel; and "offer" for a package in a repository. A kernel's version is its release.
"""
import imp
import subprocess
import sys

STATES = {"update": 10, "install": 20, "erase": 40, "updated": 90, "keep": None, "have": 0,
          "offer": 0}


class PluginYumExit(Exception):
    pass


class Thing(object):
    def __init__(self, **attributes):
        self.__dict__.update(attributes)


class Member(Thing):
    @property
    def po(self):
        return self

    @property
    def provides_print(self):
        return ["kernel-uname-r = " + self.version] * (self.name == "kernel")

    def localPkg(self):
        name = "%s-%s-*.rpm" % (self.name, self.version)
        return subprocess.check_output(["find", "/srv/gpu/public/", "-name", name]).split()[0]


def main(path, steps, *words):
    sys.modules["yum"] = Thing()
    sys.modules["yum.plugins"] = Thing(TYPE_CORE=0, PluginYumExit=PluginYumExit)
    sys.modules["yum.constants"] = Thing(
        TS_INSTALL_STATES=[20, 30, 10, 60], TS_REMOVE_STATES=[40, 50, 90])
    packages = [
        Member(state=state, output_state=STATES[state], name=name.decode(), version=version,
               reason="dep")
        for state, name, version in (word.split(":") for word in words)
    ]
    members = [package for package in packages if package.output_state]
    kept, kernels, offered = (
        [package for package in packages if package.state == state]
        for state in ("keep", "have", "offer"))
    conduit = Thing(
        resultcode=1 if kept else 2,
        getRpmDB=lambda: Thing(searchProvides=lambda name: kernels if "kernel" in name else kept),
        getTsInfo=lambda: Thing(
            getMembers=lambda: members,
            addInstall=lambda package: members.append(package) or package),
        getPackages=lambda: list(offered),
        delPackage=lambda package: sys.stdout.write("hides %s\n" % package.version),
        getConf=lambda: Thing(installroot="/", disable_excludes=[]),
        getCmdLine=lambda: (None, ["install"] + [member.name for member in members]),
    )
    plugin = imp.load_source("plugin", path)
    try:
        for step in steps.split(","):
            if step == "rpm":
                subprocess.check_call(["rpm", "-U"] + [member.localPkg() for member in members])
            else:
                getattr(plugin, step + "_hook")(conduit)
    except PluginYumExit as refusal:
        sys.exit(str(refusal))
    for member in members:
        print("%s %s" % (member.name, member.reason))


sys.dont_write_bytecode = True
main(*sys.argv[1:])
