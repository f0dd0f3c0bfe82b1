# Sourced. `apt_install WHAT PACKAGE` installs a Debian package if that needs no password, or says how to.
apt_install() {
    for runner in "" "sudo -n"; do
        if [ -n "$runner" ] || [ "$(id -u)" = 0 ]; then
            if $runner apt-get --version >/dev/null 2>&1; then
                echo "Installing $2"
                $runner apt-get update -qq || true
                $runner env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2" >/dev/null && return
            fi
        fi
    done
    echo "GRAPE needs $1. On Debian or Ubuntu, run this and try again:" >&2
    echo "  sudo apt-get update && sudo apt-get install $2" >&2
    exit 1
}
