"""The command line's options and errors. The `commands` files do the work, and load only then."""

import argparse
import shlex
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ppkit import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _whole(least: int, most: int = 2**31) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}, not {text}")
        return int(text)

    return number


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def build_parser() -> argparse.ArgumentParser:
    common = _Parser(add_help=False)
    common.add_argument("--traceback", action="store_true", help="show where an error arose")

    reading = _Parser(add_help=False, parents=[common])
    add = reading.add_argument
    add("--seed", type=_whole(0), default=0, help="for folds and swarms (default: 0)")
    add = reading.add_argument_group("reading").add_argument
    add("--text", action="append", metavar="NAME", help="a table's text column; may be repeated")
    add("--label", action="append", metavar="NAME", help="its label column, or each 0/1 column")
    add("--label-separator", metavar="MARK", help="what stands between several labels in a cell")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a table has a header row")
    add("--classes", type=_names, metavar="A,B", help="keep only these classes")
    add("--encoding", help="of files that are not Unicode, and declare none")

    writing = _Parser(add_help=False, parents=[reading])
    add = writing.add_argument
    add("--out", type=Path, metavar="DIR", help="where to write (default: under results/)")
    add("--jobs", type=_whole(-64, 1024), help="folds at a time (default: the cores, up to 4)")

    study = _Parser(add_help=False, parents=[writing])
    add = study.add_argument
    add("--folds", type=_whole(1, 1000), help="default: 10 for Table 1, else 5")
    add("--train-size", type=_whole(1), metavar="N", help="random splits, with N for training")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    add("--format", choices=["png", "pdf"], default="png", help="pdf adds PDF figures and LaTeX")

    encoder = _Parser(add_help=False)
    add = encoder.add_argument
    add("--encoder", metavar="NAME", help="a pretrained model, as one more view; it is downloaded")

    about = "Projection pursuit and multiple kernel learning for text."
    parser = _Parser(prog="ppkit", description=about)
    parser.add_argument("--version", action="version", version=__version__)
    command = parser.add_subparsers(dest="command", required=True).add_parser
    source = "a folder, archive or table, or comp, comp-full, newsgroups, thucnews or webkb"
    methods = "gmkl-views, pursuit-tree, pursuit, gmkl, gmkl-uniform, gmkl-fields, linear-svm"

    add = command("reproduce", parents=[study], help="rerun the papers' experiments").add_argument
    add("--study", choices=["table1", "sizes", "kernels", "claims"], default="table1")
    add("--corpus", dest="source", default="comp", help=f"{source} (default: comp, built in)")
    add("--generations", type=_whole(1), default=500, help="of the paper's searches (default: 500)")
    add("--repeats", type=_whole(1, 1000), default=2, help="of sizes and claims (default: 2)")

    add = command(
        "course", parents=[common], help="write the notebooks and their pages"
    ).add_argument
    add("folder", type=Path, metavar="FOLDER", help="nothing in it is overwritten")
    add("--student", action="store_true", help="leave out the solutions")

    add = command("mark", parents=[common], help="run and mark handed-in notebooks").add_argument
    add("notebooks", type=Path, nargs="+", metavar="NOTEBOOK")

    add = command("evaluate", parents=[study, encoder], help="compare methods").add_argument
    add("source", metavar="SOURCE", help=source)
    add("--methods", type=_names, metavar="A,B", help=f"of {methods} (default: all that suit)")
    add("--groups", metavar="NAME", help="a column or field whose equal values share a fold")

    add = command("train", parents=[reading, encoder], help="write a model file").add_argument
    add("source", metavar="SOURCE", help=source)
    add("model", type=Path, metavar="MODEL", help="the file to write, such as model.ppkit")

    add = command("classify", parents=[writing, encoder], help="label new documents").add_argument
    add("source", metavar="TRAIN", help=f"a model file, {source}")
    add("new", metavar="NEW", help="the documents to label")
    add("--method", help=f"one of {methods} (default: the first)")
    add("--threshold", type=float, metavar="P", help="withhold labels less probable than this")
    add("--new-encoding", help="of NEW, if it is not that of TRAIN")
    add("--new-text", action="append", metavar="NAME", help="NEW's text column, if it differs")
    add("--new-header", action=argparse.BooleanOptionalAction, help="of NEW, if it differs")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser()
    options = parser.parse_args(argv)
    options.line = shlex.join(["ppkit", *argv])
    if getattr(options, "study", "kernels") != "kernels" and options.train_size:
        parser.error("argument --train-size: of the studies, only kernels takes it")
    if getattr(options, "jobs", None) == 0:
        parser.error("argument --jobs: must not be 0")
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # a label that the terminal cannot show
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers are stopped
    try:
        on_the_papers = options.command in ("reproduce", "course", "mark")
        home = "ppkit.commands" if on_the_papers else "ppkit.app.commands"
        command = getattr(import_module(home), options.command)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(message)
            command(options)
    except KeyboardInterrupt:
        resumes = "; the same command resumes from the finished folds"
        _say("interrupted" + (resumes if options.command == "reproduce" else ""))
        return 130
    except Exception as error:
        if options.traceback:
            traceback.print_exception(error)
        expected = isinstance(error, ValueError | OSError)
        _say(error if expected else f"{type(error).__name__}: {error} (--traceback shows where)")
        return 1
    return 0


def _say(message: object) -> None:
    print("ppkit:", *str(message).split(), file=sys.stderr)
