"""Folds, the runner, and the papers' experiments: Table 1, the kernel study, claims, races."""
