"""A refusal that an option of the reader can settle. Each interface words it its own way."""

from collections.abc import Sequence


class OptionError(ValueError):
    def __init__(self, problem: str, *options: str, columns: Sequence[str] = ()):
        super().__init__(problem, *options)
        self.problem, self.options = problem, options
        self.columns = list(columns)  # of the table, where the choice is among them

    def worded(self, way: str) -> str:
        """With each option's name put into `way`: {0} as it is, {1} with -, {2} with spaces."""
        ways = (
            way.format(option, option.replace("_", "-"), option.replace("_", " "))
            for option in self.options
        )
        return f"{self.problem}. Choose with {' and '.join(ways)}"

    def __str__(self) -> str:
        return self.worded("the {0} option (--{1}, or {0}= in Python)")
