#!/usr/bin/python3
"""crowd.py URL IDLE DOWNLOADS PATH SHA256

Holds IDLE connections open without finishing a request, then downloads PATH over DOWNLOADS more,
all open at once. Fails unless every download has the digest.
"""
import asyncio
import hashlib
import resource
import sys
import urllib.parse

url = urllib.parse.urlsplit(sys.argv[1])
idle, downloads, path, digest = int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], sys.argv[5]


async def main():
    held = []
    for number in range(idle):
        held.append(await asyncio.open_connection(url.hostname, url.port))
        if number % 2:
            held[-1][1].write(b"GET / HTTP/1.1\r\nHost: sl")
    active = []
    for _ in range(downloads):
        active.append(await asyncio.open_connection(url.hostname, url.port))
        active[-1][1].write(f"GET /{path} HTTP/1.0\r\n\r\n".encode())
    for reply in await asyncio.gather(*(reader.read() for reader, _ in active)):
        head, _, body = reply.partition(b"\r\n\r\n")
        assert hashlib.sha256(body).hexdigest() == digest, head


limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
# Less than the server's idle timeout, which must not be what saves it.
asyncio.run(asyncio.wait_for(main(), 25))
