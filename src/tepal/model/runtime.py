"""onnxruntime, without the usage reports that its official builds send to Microsoft."""

import os

_SWITCH = "ORT_DISABLE_TELEMETRY"

# It reads the switch once, as it loads, so the caller's environment can be put back.
_was_set = _SWITCH in os.environ
os.environ.setdefault(_SWITCH, "1")
try:
    from onnxruntime import InferenceSession, SessionOptions
finally:
    if not _was_set:
        del os.environ[_SWITCH]

__all__ = ["InferenceSession", "SessionOptions"]
