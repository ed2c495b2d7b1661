"""Usage: python2 drive-plugin.py PLUGIN HOOK [install|update|updated|erase|keep:NAME:VERSION]...

Calls a hook of a yum plugin as yum 3.4.3 does, since no current distribution packages yum itself.
Prints each package's reason afterwards. "keep" names an installed driver outside the transaction,
which yum then cannot resolve.
"""
import imp
import sys

STATES = {"update": 10, "install": 20, "erase": 40, "updated": 90, "keep": None}


class PluginYumExit(Exception):
    pass


class Thing(object):
    def __init__(self, **attributes):
        self.__dict__.update(attributes)


def main(path, hook, *words):
    sys.modules["yum"] = Thing()
    sys.modules["yum.plugins"] = Thing(TYPE_CORE=0, PluginYumExit=PluginYumExit)
    sys.modules["yum.constants"] = Thing(
        TS_INSTALL_STATES=[20, 30, 10, 60], TS_REMOVE_STATES=[40, 50, 90])
    packages = [
        Thing(output_state=STATES[state], name=name.decode(), version=version, reason="dep")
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
    try:
        getattr(imp.load_source("plugin", path), hook + "_hook")(conduit)
    except PluginYumExit as refusal:
        sys.exit(str(refusal))
    for member in members:
        print("%s %s" % (member.name, member.reason))


sys.dont_write_bytecode = True
main(*sys.argv[1:])
