"""A real `tepal serve` on loopback, and the tables behind its models."""

import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
from support.examples import TEPAL, mixed

SETOSA = {"sepal_length": 5.1, "sepal_width": 3.5, "petal_length": 1.4, "petal_width": 0.2}
VIRGINICA = {"sepal_length": 6.9, "sepal_width": 3.1, "petal_length": 6.0, "petal_width": 2.3}
ODD_NAMES = {
    "x": "size {x}",
    "y": "size (x)",
    "z": "2031",
    "finish": "<b>finish</b>",
    "town": "__proto__",
    "day": 'the "top" day, é',
    "label": "grade / batch",
}
ODD_CLASSES = {"c0": "<img src=x>", "c1": "=1+1", "c2": "../é"}
ODD_ROW = dict(
    zip(ODD_NAMES.values(), [1.5, 0.0, 1e6, "matt", "town 3", "2021-02-03"], strict=False)
)


def odd_table():
    frame = mixed()
    frame["label"] = frame["label"].map(ODD_CLASSES)
    return frame.rename(columns=ODD_NAMES)


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    client: httpx.Client

    def predict(self, *rows, path="/predict"):
        return self.client.post(path, json={"rows": rows})

    def explain(self, row):
        return self.predict(row, path="/explain").json()["predictions"][0]


@contextmanager
def serving(*arguments, port=0, **options):
    command = [*TEPAL, "serve", *map(str, arguments), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            url = process.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield Server(process, url, client)
        finally:
            process.kill()
