"""Where the compiled library and the command are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def native_folder() -> Path:
    """Inside an installed package; otherwise $PLASTICA_BUILD, or the checkout's build/."""
    if (installed := _PACKAGE / "native").is_dir():
        return installed
    return Path(os.environ.get("PLASTICA_BUILD", _PACKAGE.parents[1] / "build")).resolve()


def built_file(name: str) -> Path:
    if not (path := native_folder() / name).is_file():
        raise ImportError(f"there is no {path}: build it, or install the package with pip")
    return path
