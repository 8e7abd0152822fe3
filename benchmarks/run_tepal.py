"""tepal's side of the comparison: the same work as `../shared/tools/peer.py` gives each peer.

python run_tepal.py TRAIN TEST TARGET [OPTIONS]

Runs the real `tepal compare`, with its report and saved model, then scores the test rows.
"""

import contextlib
import json
import resource
import sys
import tempfile

import tepal
from tepal.cli import main
from tepal.execution.processes import stop_idle

if __name__ == "__main__":
    train, test, target, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        sys.argv = ["tepal", "compare", train, "--target", target, "--out", folder, *options]
        with contextlib.redirect_stdout(sys.stderr), contextlib.suppress(SystemExit):
            main()
        stop_idle()  # only workers that have ended count in RUSAGE_CHILDREN
        model = tepal.load(folder)
        scores = model.evaluate(test)
    who = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    facts = {
        "winner": model.manifest.winner,
        "claimed": model.manifest.expected["accuracy"].value,
        "peak_rss_mb": max(resource.getrusage(each).ru_maxrss for each in who) / 2**10,
    }
    print(json.dumps(facts | {name: scores[name] for name in ("accuracy", "log_loss")}))
