"""A Jupyter server extension: JupyterLab, started in a checkout, opens on the first notebook."""

from pathlib import Path
from typing import Any

FIRST = "notebooks/00_start_here.ipynb"


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _link_jupyter_server_extension(server: Any) -> None:
    lab = server.extension_manager.extension_points.get("lab")
    if lab and lab.app.default_url == "/lab" and Path(server.root_dir, FIRST).exists():
        lab.app.default_url = f"/lab/tree/{FIRST}"


def _load_jupyter_server_extension(_: Any) -> None:
    """Jupyter requires this hook; all is done by then."""
