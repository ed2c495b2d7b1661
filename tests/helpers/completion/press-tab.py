#!/usr/bin/python3
"""Usage: press-tab.py bash|zsh FOLDER LINE

Types LINE and Tab at a real shell that has the completions in FOLDER, and prints what appears.
"""

import os
import re
import sys

import pexpect

SHELLS = {
    "bash": ("bash --norc", "source {}/bash.sh; bind 'set show-all-if-ambiguous on'"),
    "zsh": (
        "zsh --no-rcs",
        (
            "ln -sf {}/zsh _gpu-stack; fpath=($PWD $fpath); autoload compinit; compinit -u -D; "
            "unsetopt list_ambiguous"
        ),
    ),
}

shell, folder, line = sys.argv[1:]
command, setup = SHELLS[shell]
terminal = pexpect.spawn(
    command, encoding="utf-8", dimensions=(100, 200), env=os.environ | {"TERM": "dumb"}
)
terminal.sendline(setup.format(folder) + "; echo REA''DY")
terminal.expect("READY")
# Control-U takes the line back, so that it is never run.
terminal.sendline(line + "\t END\x15echo DO''NE")
terminal.expect("DONE")
print(re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x1f]", " ", terminal.before))
