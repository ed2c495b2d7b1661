#!/usr/bin/python3
"""Usage: channel-walk.py FIRST-SEED STEPS KEY KEY

Runs random commands on both channels, and compares the published indexes with channel_model.py
after each. Every 100 steps have a new repository and the next seed, so a walk can be repeated.
It works in the current folder, and prints how often each thing happened.
"""
import collections
import concurrent.futures
import gzip
import io
import os
import pathlib
import random
import re
import shutil
import subprocess
import sys
import tarfile
from xml.etree import ElementTree

from channel_model import ADDONS, REMOVED, TOOLKIT, Base, Snapshot, held, merge, offers

STEPS_OF_A_WALK = 100
CHANNELS = {"stable": "", "testing": "testing"}
# A package of each group, and the downloads that give it. Those of a tool have the same version.
GROUPS = {
    TOOLKIT: ("gpu-stack-8.0-runtime", ["cuda-linux64-rel-8.0.61-21551265.run"]),
    "cudnn5": ("gpu-stack-8.0-cudnn5", ["cudnn-8.0-linux-x64-v5.1.tgz"]),
    "cudnn6": ("gpu-stack-8.0-cudnn6", ["cudnn-8.0-linux-x64-v6.0.21.tgz"]),
    "awl": ("tool-awl", ["awl-a.tar", "awl-b.tar"]),
    "saw": ("tool-saw", ["saw-a.tar", "saw-b.tar"]),
}
DOWNLOAD_RECIPE = """\
product: tool
match: [about]
facts:
  name: {file: about, find: '^([a-z]+)'}
  source: {file: about, find: '^(\\S+)'}
  version: "1"
layout: [{to: "/opt/{{name}}/$path"}]
"""
PRODUCT_RECIPE = """\
extends: common
group: "tool-{{name}}"
split: [{from: "**", package: main}]
packages:
  main: {name: "tool-{{name}}", summary: "{{source}}", description: A tool.}
"""


def make_downloads():
    pathlib.Path("specs").mkdir()
    pathlib.Path("specs/tool-archive.yaml").write_text(DOWNLOAD_RECIPE)
    pathlib.Path("specs/tool.yaml").write_text(PRODUCT_RECIPE)
    stand_ins = pathlib.Path(__file__).parents[2] / "fixtures/stand-ins.py"
    names = [GROUPS[group][1][0] for group in (TOOLKIT, *ADDONS)]
    subprocess.run([stand_ins, ".", *names], check=True)
    for name in GROUPS["awl"][1] + GROUPS["saw"][1]:
        member = tarfile.TarInfo("about")
        member.size = len(name)
        with tarfile.open(name, "w") as archive:
            archive.addfile(member, io.BytesIO(name.encode()))


def read_indexes(folder):
    """Returns, for apt and for yum, each package's summary, SHA-256 and release by its name."""
    text = gzip.decompress((folder / "deb/dists/stable/main/binary-amd64/Packages.gz").read_bytes())
    stanzas = [dict(re.findall(r"^(\w+): (.*)", stanza, re.M))
               for stanza in text.decode().split("\n\n")]
    repomd = ElementTree.parse(folder / "rpm/repodata/repomd.xml")
    location = repomd.find("*[@type='primary']/{*}location").get("href")
    primary = ElementTree.fromstring(gzip.decompress((folder / "rpm" / location).read_bytes()))
    return ({deb["Package"]: (deb["Description"], deb["SHA256"], int(deb["Version"].split("-")[1]))
             for deb in stanzas if deb},
            {rpm.findtext("{*}name"): (rpm.findtext("{*}summary"), rpm.findtext("{*}checksum"),
                                       int(rpm.find("{*}version").get("rel"))) for rpm in primary})


def offered_in(index):
    """A tool's summary is the name of its download."""
    return {group: index[package][0] if len(files) > 1 else files[0]
            for group, (package, files) in GROUPS.items() if package in index}


def files_in(indexes):
    return [{name: digest for name, (_, digest, _) in index.items() if name != "gpu-stack-catalog"}
            for index in indexes]


def releases_in(indexes):
    return {name: release for name, (_, _, release) in indexes[0].items()}


class Walk:
    """One repository, and what the model expects. A command returns False if it does not apply."""

    def __init__(self, seed, keys):
        self.random = random.Random(seed)
        self.repo = pathlib.Path(f"repo-{seed}")
        self.keys = collections.deque(keys)
        self.is_rotating = False
        self.step = 0
        self.group = TOOLKIT
        self.log = []
        self.counts = collections.Counter()
        self.output = ""
        self.snapshots = {}
        self.numbers = {}
        # The downloads in the store, and those that any channel has offered.
        self.stored = set()
        self.published = set()
        # For each channel, the download and the step with which it last stopped offering a group.
        self.lost = {channel: {} for channel in CHANNELS}
        # For each channel, the releases that it offers, and the highest that its clients may have.
        self.releases = {channel: {} for channel in CHANNELS}
        self.installed = {channel: collections.Counter() for channel in CHANNELS}

    def current(self, channel):
        return self.snapshots.get(self.numbers.get(channel), Snapshot(channel, {}, None, None))

    def execute(self, line, status=0):
        result = subprocess.run(line, shell=isinstance(line, str), text=True,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)
        self.output = result.stdout
        shown = line if isinstance(line, str) else " ".join(line)
        self.log.append(f"{self.step}$ {shown}\n{self.output}")
        assert result.returncode == status, f"exit status {result.returncode}, not {status}"

    def run(self, *words, status=0):
        self.execute(["gpu-stack", *words, "--repo", str(self.repo)], status)

    def stored_files(self):
        return {path: path.read_bytes() for path in
                (self.repo / "public/manifest", *self.repo.glob("records/snapshots/*"))}

    def merged(self, preferred):
        stable, testing = self.current("stable"), self.current("testing")
        rejected = {group for group, (_, step) in self.lost["stable"].items()
                    if step > testing.base.step}
        return merge(testing.base.state, stable.state, testing.state, rejected,
                     self.current(preferred).state)

    def run_merge(self, words, conflicts, preferred):
        """A conflict must name its groups and change nothing. One of its choices is then pasted."""
        if not conflicts:
            return self.run(*words)
        before = self.stored_files()
        self.run(*words, status=1)
        assert self.stored_files() == before, "the conflict changed something"
        named = re.findall(r"^  \S+-(\w+)=\S+: ", self.output, re.M)
        assert set(named) == conflicts, f"expected conflicts over {conflicts}"
        self.counts["conflict over a toolkit" if "its toolkit" in self.output else "conflict"] += 1
        self.counts[f"--prefer {preferred}"] += 1
        self.execute(re.search(rf"gpu-stack \w+ --prefer {preferred} .*", self.output)[0])

    def publish(self, channel, state, base=None, parent=None):
        """Follows a command that succeeded. Without a new snapshot, the current one changes."""
        manifest = (self.repo / "public/manifest").read_text()
        number = int(re.search(rf"^channel {channel} (\d+)", manifest, re.M)[1])
        is_first = channel not in self.numbers
        before = offers(self.current("stable" if is_first else channel).state)
        if is_first:
            self.lost[channel] = dict(self.lost["stable"])
        if number == self.numbers.get(channel):
            parent = self.current(channel).parent
        self.check_sentences(channel, before, offers(state))
        self.lost[channel] |= {group: (before[group], self.step)
                               for group in before.keys() - offers(state)}
        self.published |= set(offers(state).values())
        if channel == "stable":
            # This is the base that testing gets if it is rolled back to this snapshot.
            is_new = number != self.numbers.get(channel)
            base = Base(state, self.step if is_new else self.current(channel).base.step)
        base = base or self.current(channel).base
        self.snapshots[number] = Snapshot(channel, state, base, parent)
        self.numbers[channel] = number

    def check_sentences(self, channel, before, after):
        self.check_offers(channel, after)
        removed = {group for group, value in self.current(channel).state.items()
                   if value == REMOVED}
        for verb, groups in {
            "takes away": before.keys() - after,
            "replaces": {group for group in before.keys() & after if before[group] != after[group]},
            "brings back": (after.keys() - before) & {*self.lost[channel], *removed},
        }.items():
            sentence = "".join(re.findall(rf"^This {verb} .* {channel}: .*", self.output, re.M))
            named = {group for group in GROUPS if f"-{group} " in sentence}
            assert named == groups, f"it {verb} {groups}"
            self.counts[verb] += bool(groups)

    def indexes(self, channel):
        return read_indexes(self.repo / "public" / CHANNELS[channel])

    def check_offers(self, channel, expected):
        for index in self.indexes(channel):
            offered = offered_in(index)
            assert offered == expected, f"{channel} offers {offered}, not {expected}"

    def check_releases(self, channel, may_go_down):
        releases = releases_in(self.indexes(channel))
        for name, release in releases.items() - self.releases[channel].items():
            is_upgrade = release >= self.installed[channel][name]
            assert may_go_down or is_upgrade, f"no client takes {name} {release}"
        self.releases[channel] = releases
        self.installed[channel] |= collections.Counter(releases)

    def build(self, channel):
        group, preferred = self.group, self.random.choice(list(CHANNELS))
        download = self.random.choice(GROUPS[group][1])
        state, conflicts, base = self.current("stable").state, set(), None
        if channel == "testing":
            base = Base(state, self.step)
            if channel in self.numbers:
                state, conflicts = self.merged(preferred)
        # Which of two downloads of one version a channel uses is the planner's business.
        if (held(state, group) not in (None, download)
                or state.get(group) and download not in self.published):
            return False
        # Most builds should add something.
        if held(state, group) and not conflicts and self.random.random() < 0.8:
            return False
        self.counts["testing takes in"] += state != self.current(channel).state
        words = ["build", "--channel", channel, "--accept-license", "--specs", "specs", download]
        self.run_merge(words, conflicts, preferred)
        self.stored.add(download)
        self.publish(channel, state | {group: download}, base, self.numbers.get(channel))
        return True

    def remove(self, channel):
        state, group = self.current(channel).state, self.group
        if not held(state, group):
            return False
        if group in offers(state):
            self.run("remove", "--channel", channel, GROUPS[group][0])
            state = state | {group: REMOVED}
        else:
            self.run("remove", "--channel", channel, state[group])
            state = {other: value for other, value in state.items() if other != group}
        self.publish(channel, state, parent=self.numbers[channel])
        return True

    def undo(self, channel):
        state, group = self.current(channel).state, self.group
        package, files = GROUPS[group]
        is_known = group in self.lost[channel] or len(files) == 1 and state.get(group) == REMOVED
        if held(state, group) or not is_known:
            return False
        download = self.lost[channel].get(group, files)[0]
        self.run("remove", "--undo", "--channel", channel, package,
                 status=int(download not in self.stored))
        if download in self.stored:
            self.publish(channel, state | {group: download}, parent=self.numbers[channel])
        return True

    def rollback(self, channel):
        if channel not in self.numbers:
            return False
        named = [self.random.choice(sorted(self.snapshots))] if self.random.random() < 0.4 else []
        number = named[0] if named else self.current(channel).parent
        self.run("rollback", "--channel", channel, *map(str, named),
                 status=int(number not in self.snapshots))
        if target := self.snapshots.get(number):
            self.publish(channel, target.state, target.base,
                         target.parent if target.channel == channel else self.numbers[channel])
        return True

    def promote(self, preferred):
        if "testing" not in self.numbers:
            return False
        testing = self.current("testing")
        state, conflicts = self.merged(preferred)
        sides = testing.state, self.current("stable").state
        self.counts["merge of both channels"] += state not in sides
        self.run_merge(["promote"], conflicts, preferred)
        self.publish("stable", state, parent=self.numbers.get("stable"))
        base = Base(testing.state, self.step)
        self.snapshots[self.numbers["testing"]] = testing._replace(base=base)
        is_upgrade = all(release >= self.installed["stable"][name] or name == "gpu-stack-catalog"
                         for name, release in self.releases["testing"].items())
        self.counts["promote with a new release"] += state == testing.state and not is_upgrade
        if state == testing.state and is_upgrade:
            self.counts["promote as tested"] += 1
            promoted, tested = (files_in(self.indexes(channel)) for channel in CHANNELS)
            assert promoted == tested, "the files differ"
        return True

    def prune(self, _):
        if not self.numbers:
            return False
        self.run("prune", "--keep", str(self.random.randrange(6)))
        self.snapshots = {number: snapshot for number, snapshot in self.snapshots.items()
                          if (self.repo / f"public/snapshots/{number}").exists()}
        self.stored &= {value for snapshot in self.snapshots.values()
                        for value in snapshot.state.values()}
        return True

    def key(self, _):
        if not self.numbers:
            return False
        if self.is_rotating:
            self.run("key", "retire")
        else:
            self.keys.rotate()
            self.run("key", "import", self.keys[0])
        self.is_rotating = not self.is_rotating
        for channel in self.numbers:
            self.publish(channel, *self.current(channel)[1:])
        return True

    def take_step(self):
        weights = {self.build: 30, self.remove: 36, self.undo: 24, self.rollback: 9,
                   self.promote: 5, self.prune: 3, self.key: 2}
        while True:
            # Conflicts need both channels to change the same group.
            if self.random.random() < 0.25:
                self.group = self.random.choice(list(GROUPS))
            command, = self.random.choices(list(weights), list(weights.values()))
            channel = self.random.choice(list(CHANNELS))
            # A build to testing merges the channels, which need time to drift apart.
            if command == self.build and self.random.random() < 0.4:
                channel = "stable"
            if command(channel):
                break
        takes_channel = command not in (self.promote, self.prune, self.key)
        self.counts[command.__name__ + f" on {channel}" * takes_channel] += 1
        for channel in self.numbers:
            self.check_offers(channel, offers(self.current(channel).state))
            self.check_releases(channel, command == self.rollback)


def walk(seed, steps, keys):
    self = Walk(seed, keys)
    try:
        self.run("key", "import", keys[0])
        for self.step in range(1, steps + 1):
            self.take_step()
        self.run("verify")
    except AssertionError as failure:
        sys.exit("".join(self.log) + f"seed {seed}, step {self.step}: {failure}")
    shutil.rmtree(self.repo)
    return self.counts


def main():
    first_seed, steps, keys = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    make_downloads()
    counts = collections.Counter()
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        walks = [pool.submit(walk, seed, min(STEPS_OF_A_WALK, steps - done), keys)
                 for seed, done in enumerate(range(0, steps, STEPS_OF_A_WALK), first_seed)]
        try:
            for each in walks:
                counts += each.result()
        finally:
            pool.shutdown(cancel_futures=True)
    for name, count in sorted(counts.items()):
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
