#!/usr/bin/python3
"""bad-server.py FOLDER FAULT...: serves FOLDER on loopback, badly, and logs each request.

drop         closes the connection after 3,000 bytes of a file, the first three times
no-range     ignores Range
stop         answers 404 once it has sent the start of one large package
endless      sends megabytes more than setup.sh holds
busy=N       answers 503 to the first N requests for the manifest, and to those for setup.sh
status=N     answers N in place of 503
wait=N       adds Retry-After in seconds, and answers 403 to a client that comes back too soon
wait-date=N  does that with a date
publish=CMD  runs CMD before it answers the first request for index.html
before=PATH  does that for PATH instead
"""
import collections
import email.utils
import http.server
import os
import subprocess
import sys
import time

folder = sys.argv[1]
faults = dict(word.partition("=")[::2] for word in sys.argv[2:])
requests = collections.Counter()
busy_until = collections.Counter()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def refuse(self):
        self.send_response(int(faults.get("status", 503)))
        if "wait" in faults:
            busy_until[self.path] = time.time() + int(faults["wait"])
            self.send_header("Retry-After", faults["wait"])
        if "wait-date" in faults:
            busy_until[self.path] = int(time.time()) + int(faults["wait-date"])
            date = email.utils.formatdate(busy_until[self.path], usegmt=True)
            self.send_header("Retry-After", date)
        self.send_header("Content-Length", 0)
        self.end_headers()

    def do_GET(self):
        # One write, since print() lets the threads' lines run into each other.
        os.write(1, f"{self.path} {self.headers.get('Range', 'whole')}\n".encode())
        requests[self.path] += 1
        if self.path == faults.get("before", "/index.html") and "publish" in faults:
            subprocess.run(faults.pop("publish").split(), check=True)
        is_early = requests[self.path] <= int(faults.get("busy", 0))
        if is_early and self.path in ("/manifest", "/setup.sh"):
            return self.refuse()
        if time.time() < busy_until[self.path]:
            return self.send_error(403)
        if "stopped" in faults or not os.path.isfile(folder + self.path):
            return self.send_error(404)
        with open(folder + self.path, "rb") as file:
            data = file.read()
        if "endless" in faults and self.path == "/setup.sh":
            data += bytes(8 << 20)
        ranged = "Range" in self.headers and "no-range" not in faults
        start = int(self.headers["Range"][6:-1]) if ranged else 0
        self.send_response(206 if ranged else 200)
        if ranged:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", len(data) - start)
        self.end_headers()
        if "stop" in faults and "gpu-doctor" in self.path:
            faults["stopped"] = ""
        if "stopped" in faults or ("drop" in faults and requests[self.path] <= 3):
            data = data[:start + 3000 * (1 if ranged else requests[self.path])]
            self.close_connection = True
        self.wfile.write(data[start:])

    def log_message(self, *arguments):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
