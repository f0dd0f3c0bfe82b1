#!/bin/sh
# Makes sure that the dashboard's tests have a browser.
set -eu
. "$(dirname "$0")/apt.sh"

for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome; do
    command -v "$name" >/dev/null && exit
done
apt_install "Chromium to test the dashboard, or its path in CHROMIUM" chromium
