"""Projection pursuit and multiple kernel learning for text.

The papers' methods are in four files: chaos.py, indices.py, swarms.py and gmkl.py.
"""

from ppkit.on_demand import names_on_demand

__version__ = "0.3.0"

__all__, __getattr__, __dir__ = names_on_demand(
    __name__,
    {
        "chaos": ["zaslavskii"],
        "pursuit.estimator": ["ProjectionPursuit"],
        "pursuit.indices": ["projection_index"],
        "pursuit.tree": ["PursuitTree"],
        "mkl.estimator": ["GMKLClassifier"],
        "text.weights": ["TextVectorizer"],
        "text.fields": ["FieldVectorizer"],
        "corpus": ["Corpus", "load_corpus", "load_documents", "read_page"],
        "experiments.pipelines": ["field_classifier"],
        "lab": ["lab"],
        "lab.comparison": ["compare_searches"],
        "app.views": ["ViewVectorizer"],
        "app.classifier": ["TextClassifier", "load_model"],
        "app.evaluation": ["evaluate"],
        "app.new_documents": ["classify"],
    },
)
