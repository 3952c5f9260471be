"""The page inside a notebook's output."""

import html
import zlib

from autograd_lite.stepper.page import FOLDER, read

# Untrusted notebooks and GitHub drop the frame. Only then does a still picture after it show.
# A frame takes its colour scheme from its element, so that is set from the notebook's theme.
_STYLE = (
    "<style>iframe.autograd-lite + img { display: none }"
    "[data-jp-theme-light=true] iframe.autograd-lite { color-scheme: light }"
    ":is([data-jp-theme-light=false], .vscode-dark, [theme=dark]) iframe.autograd-lite"
    "{ color-scheme: dark }</style>"
)


def framed(page: str) -> str:
    """The page in a sandboxed frame, which is never taller than the notebook's pane."""
    document = html.escape(page, quote=False).replace("'", "&#39;")
    return (
        f'{_STYLE}<iframe class="autograd-lite" title="Backpropagation, step by step" '
        f'data-page="autograd-lite {zlib.crc32(page.encode()):08x}" '
        f'onload="{html.escape(read(FOLDER / "notebook.js"))}" '
        f"""sandbox="allow-scripts" allow="fullscreen" srcdoc='{document}' """
        'style="width:100%;height:clamp(480px, 100vh - 150px, 720px);border:1px solid #8884;'
        'border-radius:8px;box-sizing:border-box"></iframe>'
    )
