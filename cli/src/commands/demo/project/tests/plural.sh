#!/bin/sh
set -e
sh tests/expect.sh '3 files' plural 3 file
sh tests/expect.sh '1 file' plural 1 file
