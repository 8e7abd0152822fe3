"""The runner in `../shared/tools`, with one more peer: AutoGluon for log loss, with a time limit.

python run_peer.py PEER TRAIN TEST TARGET
"""

import json
import os
import sys
from functools import partial

import peer

if __name__ == "__main__":
    limit = float(os.environ["PEER_SECONDS"])
    peer.PEERS["autogluon-limited"] = partial(peer.autogluon, metric="log_loss", time_limit=limit)
    with os.fdopen(os.dup(1), "w") as result:
        os.dup2(2, 1)  # the peers' libraries print
        print(json.dumps(peer.measure(*sys.argv[1:])), file=result)
