#!/bin/sh
# Usage: expect.sh WANTED TOOL [ARGUMENT...]
wanted=$1
tool=$2
shift 2
got=$(sh "src/$tool.sh" "$@")
if [ "$got" != "$wanted" ]; then
    echo "FAIL $tool $*: expected \"$wanted\", got \"$got\""
    exit 1
fi
echo "ok   $tool $*"
