# shellcheck shell=bash
set -euo pipefail

skip() {
  echo "skipped: $*"
  exit 77
}

need() {
  for program in "$@"; do
    command -v "$program" >/dev/null || skip "needs $program, which 'scripts/setup ci' installs"
  done
}

# shellcheck disable=SC2046
clean_up() {
  kill $(jobs -p) 2>/dev/null || true
  wait
  rm -rf "$work"
}

work=$(mktemp -d)
trap clean_up EXIT
