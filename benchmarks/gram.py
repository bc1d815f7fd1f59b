"""One of MKLpy's algorithms on a saved problem. Runs in an environment of its own."""

import json
import sys
import time

import numpy as np
import torch
from MKLpy.algorithms import CKA, GRAM, EasyMKL

problem = np.load(sys.argv[1])
squares, C = problem["squares"], float(problem["C"])
kernels = [
    torch.tensor((np.exp(-squares / (2 * sigma**2)) + np.eye(len(squares)) / C) / (1 + 1 / C))
    for sigma in problem["sigmas"]
]
start = time.perf_counter()
algorithm = {"GRAM": lambda: GRAM(max_iter=10), "EasyMKL": EasyMKL, "CKA": CKA}[sys.argv[2]]
model = algorithm().fit(kernels, torch.tensor(problem["signs"]))
print(
    json.dumps({"seconds": time.perf_counter() - start, "theta": model.solution.weights.tolist()})
)
