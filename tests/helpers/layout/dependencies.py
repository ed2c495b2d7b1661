#!/usr/bin/python3
"""Prints how the files of builder/ and repo/ depend on each other. Run it at the project's top.

A file depends on the headers that it includes and on the sources whose symbols it uses, so a
declaration in the wrong header hides nothing.

  dependencies.py OBJECTS edges     one "USER USED" line for each dependency
  dependencies.py OBJECTS circles   one line for each set of files that depend on each other
"""
import collections
import pathlib
import re
import subprocess
import sys


def symbols(compiled, option):
    """Returns pairs of a source and a symbol. `compiled` has the source of each object."""
    listed = subprocess.check_output(["nm", "--extern-only", "--print-file-name", option,
                                      *compiled], text=True)
    return [(compiled[line.partition(":")[0]], line.split()[-1]) for line in listed.splitlines()]


def read_graph(objects):
    sources = [path for top in ("builder", "repo") for path in pathlib.Path(top).rglob("*")
               if path.suffix in (".c", ".cc", ".h")]
    compiled = {str(objects / path.with_suffix(".o")): str(path) for path in sources
                if path.suffix != ".h" and path.name != "portable.c"}
    definer = {symbol: name for name, symbol in symbols(compiled, "--defined-only")}
    graph = collections.defaultdict(set)
    for path in sources:
        included = re.findall(r'^#include "((?:builder|repo)/.*)"', path.read_text(), re.M)
        graph[str(path)].update(included)
    for name, symbol in symbols(compiled, "--undefined-only"):
        if symbol in definer:
            graph[name].add(definer[symbol])
    return {name: used - {name} for name, used in graph.items()}


def reachable(graph, start):
    found, pending = set(), [start]
    while pending:
        new = graph.get(pending.pop(), set()) - found
        found |= new
        pending.extend(new)
    return found


def circles(graph):
    reach = {name: reachable(graph, name) for name in graph}
    return {" ".join(sorted(other for other in reach[name] if name in reach.get(other, ())))
            for name in graph if name in reach[name]}


def edges(graph):
    return {f"{name} {other}" for name, used in graph.items() for other in used}


report = {"edges": edges, "circles": circles}[sys.argv[2]]
for line in sorted(report(read_graph(pathlib.Path(sys.argv[1])))):
    print(line)
