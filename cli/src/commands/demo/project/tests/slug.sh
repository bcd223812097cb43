#!/bin/sh
set -e
sh tests/expect.sh hello-world slug 'Hello, World!'
sh tests/expect.sh wave-2 slug '  Wave 2  '
