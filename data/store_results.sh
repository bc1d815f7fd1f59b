#!/usr/bin/env bash
# Remake data/results/ and figures/, in about half an hour on two cores: uv run bash data/store_results.sh
set -euo pipefail
cd "$(dirname "$0")/.."

store() { # NAME, then ppkit's arguments
  local out=data/results/$1
  shift
  python -m ppkit "$@" --out "$out"
  rm -rf "$out/.finished"
}

store table1 reproduce --corpus comp-full
mkdir -p figures
mv data/results/table1/*.png figures/

for corpus in thucnews webkb; do
  store "kernels-$corpus" reproduce --study kernels --corpus "$corpus"
  mkdir -p "figures/kernels-$corpus"
  mv "data/results/kernels-$corpus"/*.png "figures/kernels-$corpus/"
done

for corpus in comp-full thucnews webkb; do
  store "evaluate-$corpus" evaluate "$corpus" --folds 10
done
store evaluate-webkb-1405 evaluate webkb --train-size 1405
store evaluate-newsgroups evaluate newsgroups --methods pursuit,linear-svm
# Of the evaluations only the scores are kept.
find data/results/evaluate-* -type f ! -name scores.csv ! -name ranking.csv ! -name run.json -delete

for corpus in comp-full thucnews webkb; do
  store "claims-$corpus" reproduce --study claims --corpus "$corpus"
done
