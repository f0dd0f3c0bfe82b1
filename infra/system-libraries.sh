#!/bin/sh
# Makes sure that MuJoCo can render with no display. macOS needs nothing, nor does a MUJOCO_GL of your own.
set -eu
. "$(dirname "$0")/apt.sh"

if [ "$(uname)" = Linux ] && [ "${MUJOCO_GL:-osmesa}" = osmesa ]; then
    .venv/bin/python -c 'import ctypes.util, sys; sys.exit(not ctypes.util.find_library("OSMesa"))' ||
        apt_install "the OSMesa library to render" libosmesa6
fi
