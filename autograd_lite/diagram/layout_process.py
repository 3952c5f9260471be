"""The child process of `layout`: a DOT source in, and a picture or an error out, both pickled."""

import pickle
import signal
import sys


def draw(source: str, file_format: str) -> bytes | Exception:
    """The picture, or what went wrong."""
    try:
        from pygraphviz import AGraph

        picture: bytes = AGraph(string=source).draw(format=file_format, prog="dot")
    except ImportError as error:
        return ImportError(str(error))
    except Exception as error:
        return RuntimeError(str(error))
    return picture


def main() -> None:
    """Answer requests until the parent closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        sys.path[:], source, file_format = pickle.load(sys.stdin.buffer)
        pickle.dump(draw(source, file_format), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
