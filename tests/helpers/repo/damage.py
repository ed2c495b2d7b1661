#!/usr/bin/python3
"""damage.py FOLDER SEED: flips a bit in, truncates or deletes something there, and says what."""
import random
import shutil
import sys
from pathlib import Path


def choose(folder, rng, files_only):
    """Picks a folder first, so that the one key is hit as often as one of the many packages."""
    by_parent = {}
    for path in sorted(folder.rglob("*")):
        if not files_only or (path.is_file() and not path.is_symlink() and path.stat().st_size):
            by_parent.setdefault(path.relative_to(folder).parts[:-1][:2], []).append(path)
    return rng.choice(by_parent[rng.choice(sorted(by_parent))])


def main():
    folder, rng = Path(sys.argv[1]), random.Random(int(sys.argv[2]))
    how = rng.choice(["flip", "flip", "truncate", "delete"])
    path = choose(folder, rng, how != "delete")
    if how != "delete":
        size = path.stat().st_size
        # Checksums, indexes and signatures are at the ends of a file.
        at = rng.choice([rng.randrange(size), rng.randrange(min(size, 100)),
                         size - 1 - rng.randrange(min(size, 400))])
        with path.open("r+b") as file:
            file.seek(at)
            if how == "flip":
                byte = file.read(1)[0] ^ 1 << rng.randrange(8)
                file.seek(at)
                file.write(bytes([byte]))
            else:
                file.truncate()
    elif path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
    print(how, path.relative_to(folder))


main()
