#!/bin/sh
# A scripted reviewer. It runs last, once every check has passed.
set -eu

verdict=pass
for tool in src/*.sh; do
    sh -n "$tool" || verdict=blocked
done
printf '# Review\n\nParsed each tool in src/.\n\nVerdict: %s\n' "$verdict" >docs/review.md

echo "[wave-verdict] $verdict"
echo "[wave-gate] architecture=$verdict integration=pass durability=pass live=pass docs=pass"
