from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import ppkit
from ppkit.experiments.dataset import Dataset

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
PAGES = ROOT / "data/samples/pages"
SUPPORT = ROOT / "data/samples/support.csv"


@pytest.fixture(scope="session")
def comp():
    return ppkit.load_corpus("comp")


@pytest.fixture(scope="session")
def data(comp):
    return Dataset.of(comp.sample(1200))


@pytest.fixture(scope="session")
def posts(data):
    """Training and held-out term matrices, with their labels."""
    split = data.folds(3, 0)[0]
    return data.weighted(split)[:4]


@pytest.fixture(scope="session")
def support():
    return ppkit.load_corpus(SUPPORT).take(np.arange(240))  # twenty of each class


@pytest.fixture
def rng():
    return np.random.default_rng(0)
