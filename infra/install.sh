#!/bin/sh
# Creates .venv, with GRAPE at the versions in constraints.txt. Given `.`, it leaves the development tools out.
set -eu
. "$(dirname "$0")/apt.sh"
PYTHON=${PYTHON:-python3}

if ! "$PYTHON" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))'; then
    echo "GRAPE needs Python 3.11 to 3.13. Name one, as in: make setup PYTHON=python3.11" >&2
    exit 1
fi
if [ ! -x .venv/bin/pip ]; then
    "$PYTHON" -c 'import ensurepip' 2>/dev/null || apt_install "Python's venv module" python3-venv
    "$PYTHON" -m venv .venv
fi
echo "Installing GRAPE into .venv. The first time, this takes a few minutes."
.venv/bin/pip install --quiet --constraint constraints.txt --editable "${1:-.[dev]}"
