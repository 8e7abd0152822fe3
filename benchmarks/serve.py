"""Time `tepal serve` on loopback: one Iris row at a time, then many clients at once."""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import sys
import time

import psutil
from harness import TEPAL, print_table

ROW = {"sepal_length": 5.1, "sepal_width": 3.5, "petal_length": 1.4, "petal_width": 0.2}
BODY = json.dumps({"rows": [ROW]})
REQUEST = (
    "POST /predict HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    f"Content-Length: {len(BODY)}\r\n\r\n{BODY}"
).encode()
CAP_SECONDS = 120
QUARTERS = 4


async def client(port: int, count: int) -> list[tuple[float, bool]]:
    """Each request's milliseconds and success. Bare streams, so as to time the server alone."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    results = []
    for _ in range(count):
        start = time.perf_counter()
        writer.write(REQUEST)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        is_right = head.startswith(b"HTTP/1.1 200") and b'"label":"setosa"' in body
        results.append((1000 * (time.perf_counter() - start), is_right))
    writer.close()
    return results


async def load(server: psutil.Process, port: int, clients: int, requests: int) -> list[object]:
    results, memory, start = [], [], time.perf_counter()
    async with asyncio.timeout(CAP_SECONDS):
        for _ in range(QUARTERS):
            share = requests // QUARTERS
            counts = [len(range(at, share, clients)) for at in range(clients)]
            for part in await asyncio.gather(*(client(port, count) for count in counts)):
                results += part
            memory.append(f"{server.memory_info().rss / 2**20:.1f}")
    times = [milliseconds for milliseconds, _ in results]
    return [
        clients,
        f"{len(results):,}",
        sum(not is_right for _, is_right in results),
        f"{statistics.median(times):.2f}",
        f"{statistics.quantiles(times, n=100)[-1]:.2f}",
        f"{len(results) / (time.perf_counter() - start):,.0f}",
        ", ".join(memory),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="*", help="a saved Iris model; by default one is trained")
    command = [TEPAL, "serve", *parser.parse_args().model, "--port", "0", "--token", ""]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline() or sys.exit("The server did not start.")
            port = int(address.rpartition(":")[2])
            rows = [asyncio.run(load(server, port, *size)) for size in [(1, 2_000), (32, 20_000)]]
        finally:
            server.terminate()
    header = ["Clients", "Requests", "Errors", "Median ms", "99th percentile ms", "A second"]
    print_table([*header, "MB after each quarter"], rows)


if __name__ == "__main__":
    main()
