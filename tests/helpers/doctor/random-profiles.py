#!/usr/bin/python3
"""Migrates random profiles, and has real shells say whether each has kept its meaning.

Usage: random-profiles.py HOST SEED COUNT. HOST has a runfile's CUDA 6.5, and no homes yet.
"""

import pathlib
import random
import subprocess
import sys

OLD = "/usr/local/cuda-6.5"
LISTS = ("PATH", "LD_LIBRARY_PATH", "CUDA_HOME")

SH_LINES = """
export CUDA_HOME=@
CUDA_HOME="@" # a comment's quote
export CUDA_HOME
CUDA=@
export PATH=@/bin:$PATH
export PATH="$PATH:@/bin"
PATH=/opt/a:@/bin:/opt/b:$PATH
PATH="@/bin":$PATH
export PATH=${CUDA_HOME}/bin:$PATH
export PATH=$CUDA/bin${PATH:+:${PATH}}
export PATH=${CUDA:-/opt/c}/bin:$PATH
export PATH=@/bin:$PATH; export A=1
export LD_LIBRARY_PATH=@/lib64:$LD_LIBRARY_PATH
export LD_LIBRARY_PATH="@/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}@/lib64:/opt/lib
LD_LIBRARY_PATH='/opt/lib:@/lib64'
LD_LIBRARY_PATH=/opt/d:$LD_LIBRARY_PATH
export LD_LIBRARY_PATH=@/lib64
LD_LIBRARY_PATH=@/lib64 echo started
export B=2 CUDA_HOME=@
export X=$CUDA_HOME/samples
echo "x; PATH=@/bin:y"
echo $((1 << 2)) "$(echo ")")" `echo '#'`
export PATH=@/bin:$PATH >/dev/null && echo and
CUDA=/opt/cuda
echo plain
""".strip().split("\n")
SH_FRAMES = (
    "if true; then\n\t%\nfi",
    "if false; then\n%\nelse\n%\nfi",
    "if true\nthen %\nfi",
    "f() {\n%\n}\nf",
    "for i in 1 2; do\n%\ndone",
    "case a in\nb) echo no ;;\na)\n%\n;;\nesac",
    "false &&\n%",
    "true ||\n\n%",
    "(\n%\n)",
    "cat <<'END'\n%\nEND",
    "cat <<-END\n\texport PATH=@/bin:/x\n\tEND",
    "export Y=1 \\\n  CUDA_HOME=@",
    'export Z="a\nPATH=@/bin:/x\n"',
    "echo a \\\nPATH=@/bin:/x",
    "echo $(\nPATH=@/bin:/x\necho $PATH\n)",
)
CSH_LINES = """
setenv CUDA_HOME @
setenv PATH @/bin:$PATH
setenv PATH "${PATH}:@/bin" # a comment
setenv PATH /opt/a:@/bin:${PATH}; setenv A 1
setenv PATH ${CUDA_HOME}/bin:${PATH}
setenv LD_LIBRARY_PATH @/lib64
setenv LD_LIBRARY_PATH @/lib64:/opt/lib
setenv LD_LIBRARY_PATH @/lib64:${LD_LIBRARY_PATH}
setenv LD_LIBRARY_PATH /opt/d:${LD_LIBRARY_PATH}
setenv X $CUDA_HOME/samples
set path = ( @/bin $path )
if ( $?CUDA_HOME ) echo has it
echo plain
""".strip().split("\n")
CSH_FRAMES = (
    "if ( 1 ) then\n\t%\nendif",
    "if ( 0 ) then\n%\nelse\n%\nendif",
    "foreach i ( 1 2 )\n%\nend",
    "cat <<'END'\n%\n'END'",
    "echo a \\\nsetenv PATH @/bin:/x",
    "echo a # b \\\nsetenv PATH @/bin:/x",
)


def make_profile(rng, lines, frames):
    pieces = []
    for _ in range(rng.randint(1, 4)):
        piece = rng.choice(frames) if rng.random() < 0.3 else "%"
        first, *rest = piece.split("%")
        pieces.append(first + "".join(rng.choice(lines) + part for part in rest))
    text = "\n".join(pieces).replace("@", OLD) + "\n"
    return text.replace("\n", "\r\n") if rng.random() < 0.03 else text


def meaning(shell, path):
    """Returns what it prints and exports, less the old CUDA, and the lists with empty elements."""
    source = "source" if shell[0] == "tcsh" else "."
    done = subprocess.run([*shell, "-c", f"{source} {path}\necho ==$?\n/usr/bin/env"], check=False,
                          env={"PATH": "/usr/bin:/bin"}, stdin=subprocess.DEVNULL,
                          capture_output=True)
    printed, _, exported = done.stdout.decode().partition("==")
    rest, with_empty = [], set()
    for line in exported.split("\n"):
        name, _, value = line.partition("=")
        if name in LISTS:
            folders = value.split(":")
            if value and "" in folders:
                with_empty.add(name)
            kept = [folder for folder in folders if folder and not folder.startswith(OLD)]
            rest += [(name, *kept)] if kept else []
        else:
            rest.append((line,))
    return (printed, done.stderr, sorted(rest)), with_empty


def main():
    host = pathlib.Path(sys.argv[1]).resolve()
    rng, count = random.Random(sys.argv[2]), int(sys.argv[3])
    profiles = {}
    for number in range(count):
        is_csh = number % 4 == 0
        path = host / f"home/user{number}" / (".cshrc" if is_csh else ".profile")
        path.parent.mkdir(parents=True)
        lines, frames = (CSH_LINES, CSH_FRAMES) if is_csh else (SH_LINES, SH_FRAMES)
        text = make_profile(rng, lines, frames).encode()
        path.write_bytes(text)
        profiles[path] = text, [["tcsh", "-f"]] if is_csh else [["bash", "--norc"], ["dash"]]
    said = subprocess.run(["gpu-doctor", "migrate", "--root", host, "--apply"], check=True,
                          stdout=subprocess.PIPE, text=True).stdout
    edited = wrong = 0
    for path, (old, shells) in profiles.items():
        new = path.read_bytes()
        problems = []
        if any(OLD.encode() in line.split(b"# gpu-doctor")[0] for line in new.split(b"\n")) \
                and f"out of /{path.relative_to(host)}:" not in said:
            problems.append("its lines are not listed")
        if new != old:
            edited += 1
            after = [meaning(shell, path) for shell in shells]
            path.write_bytes(old)
            for shell, (now, empty_now) in zip(shells, after):
                then, empty_then = meaning(shell, path)
                # csh gives up on a profile at such an error, so this one never worked.
                if b"Undefined variable" in then[1]:
                    continue
                if now != then or empty_now - empty_then:
                    problems += [f"{shell[0]} had {then} {empty_then}", f"has {now} {empty_now}"]
        if problems:
            wrong += 1
            print(old.decode(), "became", new.decode(), *problems, "", sep="\n")
    print(f"{edited} of {count} profiles were edited, {wrong} wrongly")
    return 1 if wrong or edited < count / 5 else 0


sys.exit(main())
