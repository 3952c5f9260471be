"""Writing a file so that a failure leaves the old one whole."""

import errno
import os
import shutil
from pathlib import Path

PathLike = str | os.PathLike[str]


def write_whole(path: PathLike, content: str | bytes) -> Path:
    """Write as `open` would, but so that an old file is never left half written. Text is UTF-8.

    A read-only file is refused, an old file keeps its mode, and a pipe or a device is written to.
    """
    target = Path(path).expanduser()
    data = content.encode() if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    return Path(path)


def _replace(target: Path, data: bytes) -> None:
    """Write beside the file, and then rename over it."""
    # The system lets an administrator write to any file, so its mode is looked at too.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "Read-only file; make it writable or use another name")
    draft = target.with_name(f".autograd-lite-{os.urandom(8).hex()}.tmp")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)  # first, so that private content is never on show
        draft.write_bytes(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
