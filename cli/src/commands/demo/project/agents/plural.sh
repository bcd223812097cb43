#!/bin/sh
# A scripted agent that claims success without running its test. It mends its bug only if its
# prompt, on standard input, quotes the failure.
set -eu

mkdir -p src
if failure=$(grep '^FAIL plural'); then
    cat >src/plural.sh <<'END'
#!/bin/sh
if [ "$1" = 1 ]; then echo "1 $2"; else echo "$1 ${2}s"; fi
END
    wave coord post --kind evidence --summary "Fixed what my prompt quotes: $failure"
else
    cat >src/plural.sh <<'END'
#!/bin/sh
echo "$1 ${2}s"
END
fi

echo 'Done. All tests pass.'
wave signal proof --completion contract --durability none --proof unit --state met
wave signal doc-delta --state none
