"""uv run --extra bench python -m benchmarks [SECTION ...]

Prints each section's table and rewrites it in docs/performance.md. Run nothing else meanwhile.
"""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks import classifier, fronts, interfaces, labels, quality, release, sizes, targets

PAGE = Path(__file__).parents[1] / "docs/performance.md"
SECTIONS = {
    "pursuit": targets.pursuit,
    "kernels": targets.kernels,
    "text": targets.text,
    "classifier": classifier.classifier,
    "few": classifier.few,
    "criteria": targets.criteria,
    "encoder": classifier.encoder,
    "several": labels.several,
    "unfamiliar": labels.unfamiliar,
    "files": labels.files,
    "views": classifier.views,
    "trees": classifier.trees,
    "sizes": sizes.library,
    "commands": interfaces.commands,
    "release": release.release,
    "start": interfaces.start,
    "notebooks": interfaces.notebooks,
    "widgets": interfaces.widgets,
    "explorer": interfaces.explorer,
    "searches": quality.searches,
    "fronts": fronts.fronts,
    "tables": fronts.tables,
    "map": quality.map_stages,
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"no section {', '.join(unknown)}; there are {', '.join(SECTIONS)}")
if len(names := sys.argv[1:] or list(SECTIONS)) > 1:
    for name in names:  # each alone, or it would count the memory that those before it took
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
    sys.exit()

lines = []
for cells in SECTIONS[names[0]]():
    lines.append(f"| {' | '.join(map(str, cells))} |")
    print(lines[-1], flush=True)
lines.insert(1, "| --- " * len(cells) + "|")
before, after = re.split(rf"(?<=<!-- {names[0]} -->\n)(?:\|.*\n)*", PAGE.read_text("utf-8"))
PAGE.write_text(before + "\n".join(lines) + "\n" + after, encoding="utf-8")
