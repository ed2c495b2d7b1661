"""Usage: python2 drive-plugin.py PLUGIN STEPS [install|update|updated|erase|keep:NAME:VERSION]...

Calls hooks of a yum plugin as yum 3.4.3 does, since no current distribution packages yum itself.
STEPS are hooks, with commas between them; the step "rpm" installs the packages from /srv/gpu.
Prints each package's reason afterwards. "keep" names an installed driver outside the transaction,
which yum then cannot resolve.
"""
import imp
import subprocess
import sys

STATES = {"update": 10, "install": 20, "erase": 40, "updated": 90, "keep": None}


class PluginYumExit(Exception):
    pass


class Thing(object):
    def __init__(self, **attributes):
        self.__dict__.update(attributes)


class Member(Thing):
    @property
    def po(self):
        return self

    def localPkg(self):
        name = "%s-%s-*.rpm" % (self.name, self.version)
        return subprocess.check_output(["find", "/srv/gpu/public/", "-name", name]).split()[0]


def main(path, steps, *words):
    sys.modules["yum"] = Thing()
    sys.modules["yum.plugins"] = Thing(TYPE_CORE=0, PluginYumExit=PluginYumExit)
    sys.modules["yum.constants"] = Thing(
        TS_INSTALL_STATES=[20, 30, 10, 60], TS_REMOVE_STATES=[40, 50, 90])
    packages = [
        Member(output_state=STATES[state], name=name.decode(), version=version, reason="dep")
        for state, name, version in (word.split(":") for word in words)
    ]
    members = [package for package in packages if package.output_state]
    kept = [package for package in packages if not package.output_state]
    conduit = Thing(
        resultcode=1 if kept else 2,
        getRpmDB=lambda: Thing(searchProvides=lambda name: kept),
        getTsInfo=lambda: Thing(getMembers=lambda: members),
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
