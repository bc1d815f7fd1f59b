"""Installed with ppkit: JupyterLab, started in a checkout, opens on the first notebook."""

from pathlib import Path

FIRST = "notebooks/00_start_here.ipynb"
if Path(FIRST).exists():
    get_config().LabApp.default_url = f"/lab/tree/{FIRST}"  # noqa: F821
