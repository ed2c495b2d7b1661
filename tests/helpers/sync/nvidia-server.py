#!/usr/bin/python3
"""nvidia-server.py FOLDER FAULTS: serves FOLDER/HOST/PATH as /HOST/PATH, and logs each request.

It lists folders as NVIDIA's hosts do, and is also a proxy for http://HOST/PATH. The file FAULTS is
read for each request. "REGEX FAULT [COUNT]" spoils that many answers to a matching METHOD:PATH:

drop      closes the connection after 500 bytes
hang      sends 500 bytes, and then nothing
hold      answers only once FAULTS says something else
flip      changes a byte
page      sends a login form
redirect  redirects to another host
together  waits until two such requests are open
NUMBER    answers with that status, and for 429 with Retry-After
"""
import collections
import http.server
import os
import pathlib
import re
import sys
import threading
import time
import urllib.parse

folder, faults = map(pathlib.Path, sys.argv[1:])
spoiled = collections.Counter()
two_requests = threading.Barrier(2, timeout=60)


def fault_for(path):
    for line in faults.read_text().splitlines():
        pattern, fault, *count = line.split()
        if re.search(pattern, path) and not (count and spoiled[line] >= int(count[0])):
            spoiled[line] += 1
            return fault
    return ""


def listing(path):
    names = [child.name + "/" * child.is_dir() for child in sorted(path.iterdir())]
    rows = "".join(f"<li><span class='file'><a href='{name}'>{name}</a></span></li>\n"
                   for name in ["..", *names])
    return f"<!doctype html>\n<html><h1>Index of {path.name}</h1>\n<ul>{rows}</ul></html>".encode()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, data=b"", sent=None, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data[:sent])
        self.close_connection |= sent is not None

    def do_GET(self):
        # One write, since print() lets the threads' lines run into each other.
        os.write(1, f"{self.command} {self.path} {self.headers.get('Range', 'whole')}\n".encode())
        name = urllib.parse.unquote(re.sub("^http:/|^/moved", "", self.path))
        path = folder / name.lstrip("/")
        fault = "" if self.path.startswith("/moved/") else fault_for(f"{self.command}:{name}")
        while fault == "hold":
            time.sleep(0.02)
            fault = fault_for(f"{self.command}:{name}")
        if fault.isdigit():
            return self.answer(int(fault), **{"Retry_After": 1} if fault == "429" else {})
        if fault == "redirect":
            return self.answer(302, Location=f"http://127.0.0.2:{port}/moved{self.path}")
        if fault == "page":
            return self.answer(200, b"<html><body>Please log in.</body></html>")
        if fault == "together":
            two_requests.wait()
        if not path.exists():
            return self.answer(404)
        data = listing(path) if path.is_dir() else path.read_bytes()
        if fault == "flip":
            data = data[:-1] + bytes([data[-1] ^ 1])
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        ranged = {"Content_Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if start else {}
        self.answer(206 if start else 200, data[start:], 500 if fault in ("drop", "hang") else None,
                    **ranged)
        if fault == "hang":
            time.sleep(300)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


wanted_port = int(os.environ.get("NVIDIA_PORT", 0))
server = http.server.ThreadingHTTPServer(("127.0.0.1", wanted_port), Handler)
port = server.server_port
other_host = http.server.ThreadingHTTPServer(("127.0.0.2", port), Handler)
threading.Thread(target=other_host.serve_forever, daemon=True).start()
print(f"http://127.0.0.1:{port}", flush=True)
server.serve_forever()
