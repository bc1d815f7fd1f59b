"""Ten iterations of MKLpy's GRAM on a saved problem. Runs in an environment of its own."""

import json
import sys
import time

import numpy as np
import torch
from MKLpy.algorithms import GRAM

problem = np.load(sys.argv[1])
squares, C = problem["squares"], float(problem["C"])
kernels = [
    torch.tensor((np.exp(-squares / (2 * sigma**2)) + np.eye(len(squares)) / C) / (1 + 1 / C))
    for sigma in problem["sigmas"]
]
start = time.perf_counter()
model = GRAM(max_iter=10).fit(kernels, torch.tensor(problem["signs"]))
print(
    json.dumps({"seconds": time.perf_counter() - start, "theta": model.solution.weights.tolist()})
)
