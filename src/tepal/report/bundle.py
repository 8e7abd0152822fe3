"""The Vega scripts. Building them is slow and heavy, so a child process does it, once."""

import os
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

_VEGA_LITE = "6.4"
_END = b"\n/* end of bundle */\n"

_builder: subprocess.Popen[bytes] | None = None


def _cache_file() -> Path:
    return user_cache_path("tepal") / f"vega-{_VEGA_LITE}-{version('vl-convert-python')}.js"


def _cached() -> bytes | None:
    with suppress(OSError):
        if (script := _cache_file().read_bytes()).endswith(_END):
            return script
    return None


def prefetch() -> None:
    """Start building in the background, unless the cache has the scripts."""
    global _builder
    if _builder is None and _cached() is None:
        with suppress(OSError):
            _builder = subprocess.Popen(
                [sys.executable, "-P", __file__, _cache_file()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )


def vega_script() -> str | None:
    """None if it cannot be built on this machine."""
    global _builder
    prefetch()
    builder, _builder = _builder, None
    script = builder.communicate()[0] if builder else _cached()
    return script.decode() if script and script.endswith(_END) else None


def _build(cache: Path) -> None:
    """The script also goes to standard output, since the cache may be unwritable."""
    import vl_convert

    script = vl_convert.javascript_bundle(vl_version=_VEGA_LITE).encode() + _END  # type: ignore[call-arg]
    draft = cache.with_suffix(f".{os.getpid()}.part")
    with suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(script)
            draft.replace(cache)
        finally:
            draft.unlink(missing_ok=True)
    sys.stdout.buffer.write(script)


if __name__ == "__main__":
    _build(Path(sys.argv[1]))
