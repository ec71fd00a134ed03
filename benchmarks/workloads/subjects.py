"""What live.py measures. The work of each function is proportional to UNITS."""

import sys
import time

UNITS = 100
DOCUMENT = "".join(
    f'[server.s{n}]\nhost = "node-{n}"\nports = [{n}, 80, 443]\nload = {n}.5\n' for n in range(20)
)
BLOCK = bytes(n * n % 251 for n in range(1024)) * 8


def library():
    """Python's own TOML parser."""
    import tomllib

    for _ in range(UNITS):
        tomllib.loads(DOCUMENT)


def threaded():
    """Two threads in zlib, which lets go of the interpreter's lock."""
    import threading
    import zlib

    data = BLOCK * UNITS * 2
    threads = [threading.Thread(target=zlib.compress, args=(data,)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


if __name__ == "__main__":
    subject, units = globals()[sys.argv[1]], UNITS
    UNITS = 2
    subject()  # a warm-up
    UNITS, repeats, start = units, int((sys.argv[2:] or [1])[0]), time.perf_counter()
    for _ in range(repeats):
        subject()
    print(f"METRIC ms={1000 * (time.perf_counter() - start) / repeats}")
