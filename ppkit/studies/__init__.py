"""Cross-validation, the papers' experiments, and the published numbers."""
