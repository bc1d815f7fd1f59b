"""The numbers that the papers print."""

import pandas as pd

TABLE1 = pd.DataFrame(
    [
        ("LIBSVM", 0.456, 0.593),
        ("GA", 0.550, 0.610),
        ("SA", 0.470, 0.601),
        ("MCPSO", 0.610, 0.635),
        ("PSO_1", 0.593, 0.597),
        ("MOPSO_2-a", 0.628, 0.650),
        ("MOCPSO_2-a", 0.693, 0.701),
    ],
    columns=["model", "macro_f1", "micro_f1"],
)

KERNEL_TABLE = pd.DataFrame(
    [
        ("Games", 315, 6.4, 0.952, 0.922, 0.921),
        ("Film", 426, 7.3, 0.944, 0.916, 0.926),
        ("Sports", 231, 6.6, 0.964, 0.931, 0.932),
        ("News", 205, 5.4, 0.967, 0.934, 0.935),
        ("Music", 228, 5.9, 0.954, 0.945, 0.941),
    ],
    columns=["class", "training", "seconds", "precision", "recall", "f1"],
)
KERNEL_TABLE_NOTE = (
    "The paper's pages were never published, so its numbers and ours are not on the same data. "
    "Its F values do not follow from its precision and recall."
)
# The nearest public stand-in for its classes. THUCNews has no music, so fashion replaces it.
THUCNEWS_CLASSES = ["游戏", "娱乐", "体育", "时政", "时尚"]
