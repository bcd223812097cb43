#!/bin/sh
# A scripted agent that does its job, and tells the team what it decided.
set -eu

mkdir -p src
cat >src/slug.sh <<'END'
#!/bin/sh
printf '%s\n' "$1" | tr '[:upper:]' '[:lower:]' | sed -e 's/[^a-z0-9]\{1,\}/-/g' -e 's/^-//' -e 's/-$//'
END
wave coord post --kind decision --summary 'Slugs keep only a-z and 0-9'

sh tests/slug.sh
wave signal proof --completion contract --durability none --proof unit --state met
wave signal doc-delta --state none
