#!/bin/sh
# Prints the signal of a wave or an agent at each change. Exits 0 completed, 20 a person is needed,
# 30 changed (with --until-change), 40 failed, 2 bad usage. --help lists the flags.
if ! command -v wave >/dev/null; then
  echo "wave-watch.sh: wave is not on PATH" >&2
  exit 2
fi
export WAVE_REPO_ROOT="${WAVE_REPO_ROOT:-$(dirname "$0")/..}"
exec wave signals watch "$@"
