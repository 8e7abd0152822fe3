"""The main commands from end to end. `.ci/windows` runs this on Windows too."""

import json

from support.examples import command, reviews
from support.servers import serving


def test_the_main_commands(tmp_path):
    def run(*arguments):
        done = command(*arguments, cwd=tmp_path, timeout=600)
        assert done.returncode == 0, done.stderr
        return done.stdout

    frame = reviews(120).assign(
        seen=[f"2024-03-{at % 28 + 1:02}T09:00+0{at % 2}:00" for at in range(120)]
    )
    frame.replace("good", "très bon").to_csv(tmp_path / "my table.csv", index=False)
    run("explore", "my table.csv", "--out", "look")
    printed = run("compare", "my table.csv", "--out", "my run")
    assert "tepal serve " in printed and "failed" not in printed
    assert ",très bon," in run("predict", "my run", "my table.csv")
    run("predict", "my run", "my table.csv", "--output", "answers.xlsx")
    assert json.loads(run("evaluate", "my run", "answers.xlsx", "--json"))["accuracy"] > 0.8
    run("export", "my run", "--onnx", "model.onnx")
    run("report", "my run")
    with serving(tmp_path / "my run") as server:
        assert server.predict(*frame[:2].to_dict("records")).is_success
