#!/usr/bin/env bash
# Remake data/results/ and figures/, in about half an hour on two cores:
# uv run bash data/store_results.sh [NAME ...]
set -euo pipefail
cd "$(dirname "$0")/.."
wanted=" $* "

store() { # NAME, the folder for its pictures or - for none, then ppkit's arguments
  local out=data/results/$1 pictures=$2
  [[ $wanted = "  " || $wanted = *" $1 "* ]] || return 0
  shift 2
  rm -rf "$out"
  python -m ppkit "$@" --out "$out"
  rm -rf "$out/.finished"
  if [ "$pictures" != - ]; then
    mkdir -p "$pictures"
    mv "$out"/*.png "$pictures"
  fi
  if [ "$1" = evaluate ]; then # only the scores are kept: the rest holds the corpus's text
    find "$out" -type f ! -name scores.csv ! -name ranking.csv ! -name run.json -delete
  fi
  rm -f "$out"/*.png
}

store table1 figures reproduce --corpus comp-full
store sizes figures reproduce --study sizes --corpus comp-full
for corpus in thucnews webkb; do
  store "kernels-$corpus" "figures/kernels-$corpus" reproduce --study kernels --corpus "$corpus"
done
store kernels-webkb-1405 - reproduce --study kernels --corpus webkb --train-size 1405
for corpus in comp-full thucnews webkb; do
  store "claims-$corpus" - reproduce --study claims --corpus "$corpus"
  store "evaluate-$corpus" - evaluate "$corpus" --folds 10
done
store evaluate-newsgroups - evaluate newsgroups --methods gmkl-views,pursuit-tree,pursuit,linear-svm
