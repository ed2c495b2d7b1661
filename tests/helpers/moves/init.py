#!/usr/bin/python3 -IS
"""Usage: init.py ROOT MIRROR [FAULT ARGUMENT POINT COUNT]... -- COMMAND...

The first process of a root. It serves the folder MIRROR at 127.0.0.1:8080 in a network of its own,
unless that is "", and runs COMMAND. Each FAULT in turn strikes when trace.c reports POINT for the
COUNT-th time since the one before, or at once if POINT is "". Their causes are lifted at the end.

power                   SIGKILL for every process
kill                    SIGKILL for gpu-doctor alone, or for COMMAND where no gpu-doctor runs
hangup, interrupt       COMMAND's terminal goes away, or sends SIGINT
build NAME              the builds for that kernel or driver version fail
full DISK:KIB           root, var or boot has only that much left
unreachable             the mirror refuses connections
missing, truncated FILE what the mirror does with that file

The exit status is COMMAND's, or 124 if it hangs. ROOT/disks/mnt/last-trace says what happened.
"""
import ctypes
import fcntl
import os
import select
import signal
import socket
import struct
import sys
import threading
import time

PATIENCE = 300
CLONE_NEWNET, MS_REMOUNT, SIOCSIFFLAGS, IFF_UP, TIOCSCTTY = 0x40000000, 32, 0x8914, 1, 0x540E
# These outlive the programs that start them, and change nothing.
IDLERS = {"gpg-agent", "scdaemon", "keyboxd", "sleep"}
libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def note(event, detail):
    with open("/mnt/trace", "a") as trace:
        trace.write(f"{event}\t{detail}\n")


def processes():
    """Returns the name of each live process but this one, oldest first."""
    found = {}
    for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit())[1:]:
        try:
            with open(f"/proc/{pid}/stat") as file:
                name, _, rest = file.read().partition("(")[2].rpartition(") ")
        except OSError:
            continue
        if not rest.startswith("Z"):
            found[pid] = name
    return found


class Mirror:
    def __init__(self, folder):
        self.folder, self.damage = os.open(folder, os.O_RDONLY), {}
        self.listener = socket.create_server((b"127.0.0.1", 8080))

    def accept(self):
        threading.Thread(target=self.answer, args=[self.listener.accept()[0]], daemon=True).start()

    def respond(self, path):
        damage = self.damage.get(os.path.basename(path))
        note(f"mirror {damage or 'get'}", path)
        try:
            with open(os.open(path.lstrip("/"), os.O_RDONLY, dir_fd=self.folder), "rb") as file:
                data = file.read()
        except OSError:
            damage = "missing"
        if damage == "missing":
            return "404 Not Found", b""
        return "200 OK", data[:len(data) // 2] if damage else data

    def answer(self, peer):
        try:
            with peer, peer.makefile("rb") as requests:
                while (request := requests.readline().split()) and self.listener:
                    while requests.readline().strip():
                        pass
                    path = request[1].decode().partition("?")[0].replace("%2b", "+")
                    status, data = self.respond(path)
                    head = f"HTTP/1.1 {status}\r\nContent-Length: {len(data)}\r\n\r\n".encode()
                    peer.sendall(head + (b"" if request[0] == b"HEAD" else data))
        except ConnectionError:
            pass

    def stop(self):
        self.listener.close()
        self.listener = None


class Run:
    def __init__(self, root, mirror, faults):
        self.root, self.faults, self.seen, self.lifts = root, faults, 0, []
        self.disks = {name: os.open(f"{root}/{path}", os.O_RDONLY) for name, path in
                      [("root", "."), ("var", "disks/var"), ("boot", "disks/boot")]}
        checked(libc.unshare(CLONE_NEWNET))
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        self.mirror = Mirror(mirror) if mirror else None
        self.pid = self.output = self.status = None

    def start(self, command):
        terminal = any(fault[0] in ("hangup", "interrupt") for fault in self.faults)
        self.output, inner = os.openpty() if terminal else os.pipe()
        gate, opener = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            os.setsid()
            if terminal:
                fcntl.ioctl(inner, TIOCSCTTY, 0)
                os.dup2(inner, 0)
            os.dup2(inner, 1)
            os.dup2(inner, 2)
            for number in signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGHUP:
                signal.signal(number, signal.SIG_DFL)
            os.read(gate, 1)
            os.execvp(command[0], command)
        os.close(inner)
        # A system whose first process has another root takes itself for an image being built.
        os.chroot(f"{self.root}/merged")
        os.chdir("/")
        self.watcher = socket.socket(socket.AF_UNIX)
        self.watcher.bind("/mnt/socket")
        self.watcher.listen()
        open("/mnt/trace", "w").close()
        for shared in "/mnt/socket", "/mnt/trace":
            os.chmod(shared, 0o666)
        self.watch_next()
        os.write(opener, b".")

    def watch_next(self):
        while self.faults and not self.faults[0][2]:
            self.strike(*self.faults.pop(0)[:2])
        self.seen = 0
        with open("/mnt/watched", "w") as file:
            file.write(self.faults[0][2] if self.faults else "")

    def reached(self):
        with self.watcher.accept()[0]:
            self.seen += 1
            if self.faults and self.seen == int(self.faults[0][3]):
                self.strike(*self.faults.pop(0)[:2])
                self.watch_next()

    def resize(self, disk, size):
        os.fchdir(self.disks[disk])
        checked(libc.mount(None, b".", None, MS_REMOUNT, f"size={size}".encode()))

    def strike(self, fault, argument):
        note(f"fault {fault}", argument)
        if fault == "power":
            os.kill(-1, signal.SIGKILL)
        elif fault == "kill":
            doctors = [pid for pid, name in processes().items() if name == "gpu-doctor"]
            os.kill((doctors or [self.pid])[0], signal.SIGKILL)
        elif fault == "hangup":
            self.copy_output()
            self.close_output()
        elif fault == "interrupt":
            os.killpg(os.tcgetpgrp(self.output), signal.SIGINT)
        elif fault == "build":
            open(f"/tmp/fail-{argument}", "w").close()
            self.lifts.append(lambda: os.unlink(f"/tmp/fail-{argument}"))
        elif fault == "full":
            disk, left = argument.split(":")
            was = os.fstatvfs(self.disks[disk])
            self.resize(disk, (was.f_blocks - was.f_bfree) * was.f_frsize + (int(left) << 10))
            self.lifts.append(lambda: self.resize(disk, was.f_blocks * was.f_frsize))
        elif fault == "unreachable":
            self.mirror.stop()
        else:
            assert fault in ("missing", "truncated"), fault
            self.mirror.damage[argument] = fault

    def close_output(self):
        if self.output is not None:
            os.close(self.output)
        self.output = None

    def copy_output(self):
        while self.output is not None and select.select([self.output], [], [], 0)[0]:
            try:
                data = os.read(self.output, 65536)
            except OSError:
                data = b""
            sys.stdout.buffer.write(data.replace(b"\r", b""))
            sys.stdout.flush()
            if not data:
                # Closing a terminal here would hang up a command that is about to exit.
                self.output = None

    def is_over(self):
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self.status = code if code >= 0 else 128 - code
        except ChildProcessError:
            pass
        return self.status is not None and set(processes().values()) <= IDLERS

    def wait(self):
        deadline = time.monotonic() + PATIENCE
        while not self.is_over():
            if time.monotonic() > deadline:
                print("\ninit.py: still running:", *processes().values())
                return 124
            listener = self.mirror and self.mirror.listener
            sources = [each for each in (self.output, self.watcher, listener) if each is not None]
            ready = select.select(sources, [], [], 0.02 if self.output is None else 0.1)[0]
            if listener in ready:
                self.mirror.accept()
            self.copy_output()
            if self.watcher in ready:
                self.reached()
        self.copy_output()
        return self.status


def main():
    if os.getpid() != 1:
        sys.exit("init.py: sends signals, so it runs only as the first process of a pid namespace")
    end = sys.argv.index("--")
    run = Run(*sys.argv[1:3], [sys.argv[at:at + 4] for at in range(3, end, 4)])
    run.start(sys.argv[end + 1:])
    status = run.wait()
    for lift in reversed(run.lifts):
        lift()
    os.unlink("/mnt/socket")
    os.rename("/mnt/trace", "/mnt/last-trace")
    return status


sys.exit(main())
