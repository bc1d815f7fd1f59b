"""What the notebooks use besides `ppkit` itself: plots, panels and helpers.

Users' notebooks can rely on these names too. docs/notebooks.md describes each.
"""

from ppkit.on_demand import names_on_demand

__all__, __getattr__, __dir__ = names_on_demand(
    __name__,
    {
        "chaos": ["lyapunov"],
        "swarms": ["Generation"],
        "outputs": ["latex"],
        "pursuit.front": ["hypervolume_ratio", "igd"],
        "pursuit.from_pymoo": ["from_pymoo"],
        "pursuit.poles": ["poles"],
        "pursuit.sharing": ["sharing_work"],
        "text.words": ["analyze"],
        "experiments.dataset": ["one_fold"],
        "experiments.kernels": ["describe_svms", "kernel_table"],
        "experiments.published": ["published"],
        "experiments.races": ["sweep"],
        "experiments.runner": ["Runner"],
        "experiments.scores": ["f1_scores", "interval"],
        "experiments.table1": ["paper_scores", "paper_table", "table1"],
        "lab.lessons": ["setup", "about", "sample", "stored", "check"],
        "lab.style": ["pdf"],
        "lab.plots": ["plot_confusion", "plot_convergence", "plot_front", "plot_map", "plot_maps"],
        "lab.figures": ["claim_figure", "dimension_figure", "plot_table1"],
        "lab.races": ["plot_sizes"],
        "lab.svms": ["plot_descent", "plot_tree", "plot_weights"],
        "lab.widgets": ["Attractor", "Direction", "KernelWeights", "Landscape"],
        "lab.playground": ["Playground"],
        "lab.front": ["Front"],
        "lab.tour": ["Tour"],
        "lab.scaling": ["Scaling"],
        "app.explorer": ["Explorer"],
        "app.form": ["Uploads"],
    },
)
