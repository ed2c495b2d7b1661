#!/usr/bin/python3
"""Reports the checks in a shell test that would pass although a command in them had failed.

Usage: weak-checks.py FILE...

tests/lib/harness.sh notices every failure outside a condition. This program finds the rest, in the
syntax tree that shfmt prints, and also reads the scripts that a test hands to `sh -c`.
"""
import json
import pathlib
import re
import subprocess
import sys

LIBRARY = pathlib.Path(__file__).resolve().parents[2] / "lib"
# shfmt numbers its operators differently in each release, so they are read from the source text.
AND, OR, PIPE = b"&&", b"||", b"| "
SHELLS = {"sh", "bash", "dash"}
TESTS = {"TestClause", "ArithmCmd"}
SUBSTITUTIONS = {"CmdSubst", "ProcSubst"}
# These fail when they print nothing, or always print something.
NEVER_EMPTY = {"nonempty", "grep", "printf", "echo", "seq"}


def walk(node):
    """Yields the node and every node below it."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from walk(child)


def kind(statement):
    return statement.get("Cmd", {}).get("Type")


def word_text(word):
    """Returns a word without its quotes, and with a plain name in the place of each expansion."""
    text = ""
    for part in word.get("Parts", []):
        if part["Type"] == "DblQuoted":
            text += re.sub(r'\\([$`"\\])', r"\1", word_text(part))
        else:
            text += part.get("Value", "") if part["Type"] in ("Lit", "SglQuoted") else "value"
    return text


def words(command):
    """Returns the words of a simple command, and none for any other node."""
    if command.get("Type") != "CallExpr":
        return []
    return [word_text(word) for word in command.get("Args", [])]


def calls(node):
    """Returns the names of the commands anywhere in a node."""
    return {name for command in walk(node) for name in words(command)[:1]}


def first_words(statements):
    """Returns the words of the first statement, if that is a simple command."""
    return words(statements[0].get("Cmd", {})) if statements else []


class Script:
    """One file, or one script that a file passes to a shell."""

    def __init__(self, source):
        parsed = subprocess.run(["shfmt", "--to-json", "-ln", "bash"], input=source,
                                capture_output=True)
        if parsed.returncode != 0:
            raise SyntaxError(parsed.stderr.decode().strip())
        self.source = source
        self.tree = json.loads(parsed.stdout)
        self.functions = {node["Name"]["Value"]: node["Body"] for node in walk(self.tree)
                          if node.get("Type") == "FuncDecl"}
        self.assignments = [node for node in walk(self.tree)
                            if node.get("Type") == "CallExpr" and "Args" not in node]

    def operator(self, statement):
        if kind(statement) != "BinaryCmd":
            return None
        offset = statement["Cmd"]["OpPos"]["Offset"]
        text = self.source[offset:offset + 2]
        return text if text in (AND, OR) else PIPE

    def problems(self):
        """Yields a line number and a message for each weak check.

        A method check_TYPE looks at each node of that type.
        """
        yield from self.check_statements(self.tree.get("Stmts", []), last_is_used=True)
        for node in walk(self.tree):
            check = getattr(self, "check_" + node.get("Type", "").lower(), None)
            if check:
                yield from check(node)

    def check_statements(self, statements, last_is_used):
        """`set -e` passes over `! A`, and over A in `A && B`, unless something reads the status."""
        for statement in statements:
            is_used = last_is_used and statement is statements[-1]
            line, command = statement["Pos"]["Line"], statement.get("Cmd", {})
            if statement.get("Negated") and not is_used:
                yield line, "set -e ignores `! COMMAND`: use expect_status or expect_no_match"
            elif self.operator(statement) == AND and not is_used:
                yield line, "set -e ignores a failure left of &&: write two statements"
            elif kind(statement) == "Block":
                yield from self.check_statements(command.get("Stmts", []), is_used)
            elif kind(statement) in ("ForClause", "WhileClause"):
                yield from self.check_statements(command["Do"], False)
            elif kind(statement) == "CaseClause":
                for item in command.get("Items", []):
                    yield from self.check_statements(item.get("Stmts", []), is_used)
            elif kind(statement) == "IfClause":
                while command:
                    yield from self.check_statements(command.get("Then", []), is_used)
                    command = command.get("Else")

    def check_funcdecl(self, node):
        yield from self.check_statements([node["Body"]], last_is_used=True)

    def check_subshell(self, node):
        yield from self.check_statements(node.get("Stmts", []), last_is_used=True)

    def check_procsubst(self, node):
        yield from self.check_statements(node.get("Stmts", []), last_is_used=False)

    def check_cmdsubst(self, node):
        # Only an assignment that stands alone takes the status of its substitution.
        is_assigned = any(inner is node for command in self.assignments for inner in walk(command))
        yield from self.check_statements(node.get("Stmts", []), is_assigned)

    def check_binarycmd(self, node):
        operator = self.operator({"Cmd": node})
        if operator != PIPE:
            yield from self.check_condition(node["X"], [node["Y"]], operator == AND)

    def check_ifclause(self, node):
        while node and node.get("Cond"):
            condition, otherwise = node["Cond"][-1], node.get("Else", {})
            yield from self.check_condition(condition, node["Then"], True)
            if not otherwise.get("Cond"):
                yield from self.check_condition(condition, otherwise.get("Then", []), False)
            node = node.get("Else")

    def check_condition(self, condition, consequence, on_success):
        """Checks a condition that decides whether a test fails or is skipped."""
        line, ending = condition["Pos"]["Line"], first_words(consequence)[:1]
        if ending not in (["fail"], ["skip"]):
            return
        if kind(condition) in TESTS or calls(condition) & {"[", "test"}:
            if any(node.get("Type") in SUBSTITUTIONS and calls(node) for node in walk(condition)):
                yield line, "a condition hides the failure of $(COMMAND): assign its output first"
        elif on_success != condition.get("Negated", False) and ending == ["fail"]:
            yield line, "this passes whenever the command dies: use expect_error or expect_no_match"

    def check_forclause(self, node):
        for word in node["Loop"].get("Items", []):
            for part in word["Parts"]:
                if part["Type"] == "CmdSubst":
                    yield from self.check_list(part, node["Pos"]["Line"])

    def check_list(self, substitution, line):
        if "may be empty" in self.source.decode().split("\n")[max(line - 2, 0)]:
            return
        names = calls(substitution)
        names |= calls([self.functions[name] for name in names if name in self.functions])
        if not names & NEVER_EMPTY:
            yield line, "this loop may run zero times: add `| nonempty`, or `# may be empty` above"

    def check_whileclause(self, node):
        statement = next(statement for statement in walk(self.tree) if statement.get("Cmd") is node)
        for part in walk(statement.get("Redirs", [])):
            if part.get("Type") == "ProcSubst":
                yield from self.check_list(part, node["Pos"]["Line"])

    def check_callexpr(self, node):
        line, texts = node["Pos"]["Line"], words(node)
        if texts and texts[0].startswith("expect_"):
            yield from self.check_assertion(line, texts[0], node["Args"][1:])
        for index in range(1, len(texts)):
            previous = texts[index - 1]
            if index >= 2 and texts[index - 2] in SHELLS and re.fullmatch(r"-[a-z]*c", previous):
                yield from self.check_inner(node["Args"][index], "e" in previous)
            elif previous == "as_reader":
                yield from self.check_inner(node["Args"][index], True)

    def check_assertion(self, line, name, arguments):
        for node in walk(arguments):
            if self.operator(node) == OR and first_words([node["Cmd"]["Y"]]) in (["true"], [":"]):
                yield line, "`|| true` hides a failure: use matching or expect_no_match"
        if name == "expect_equal" and len(arguments) == 2:
            parts = [inner for part in arguments[1]["Parts"] for inner in part.get("Parts", [part])]
            if [part["Type"] for part in parts] == ["CmdSubst"] and not calls(parts) & NEVER_EMPTY:
                yield line, "both texts may be empty: use expect_same"

    def check_inner(self, word, stops_at_failure):
        first = word["Pos"]["Line"]
        try:
            inner = Script(word_text(word).encode())
        except SyntaxError as error:
            yield first, f"the quoted script cannot be parsed: {error}"
            return
        statements = inner.tree.get("Stmts", [])
        stops_at_failure |= first_words(statements)[:2] == ["set", "-e"]
        if len(statements) > 1 and not stops_at_failure:
            yield first, "only the last command of this script can fail: use -e"
        for line, message in inner.problems():
            yield first + line - 1, message


def read(path):
    with open(path, "rb") as file:
        return Script(file.read())


def library_functions(script):
    """Returns the functions of the files in tests/lib that a script names."""
    functions = {}
    for name in set(re.findall(r"/lib/([a-z-]+\.sh)", script.source.decode())):
        if (LIBRARY / name).exists():
            functions |= read(LIBRARY / name).functions
    return functions


def main():
    status = 0
    for path in sys.argv[1:]:
        try:
            script = read(path)
            script.functions = library_functions(script) | script.functions
            problems = [f"{path}:{line}: {message}"
                        for line, message in sorted(set(script.problems()))]
        except (OSError, SyntaxError) as error:
            problems = [f"{path}: {error}"]
        for problem in problems:
            print(problem, file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
