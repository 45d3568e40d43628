#!/bin/sh
# Installs those of the named Debian or Ubuntu packages that are missing, and says so first.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs what they call: $*"
    exit 0
fi

# A program may have come from elsewhere, as CMake does from pip.
is_there() {
    command -v "${1%-build}" >/dev/null || [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

missing=
for package; do
    is_there "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" != 0 ]; then
    sudo=sudo
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing, and there is no sudo. As root, run: apt-get install$missing" >&2
        exit 1
    fi
fi

echo "Installing the missing packages with ${sudo:+sudo }apt-get:$missing"
# One unreachable source fails the update, though the others may have all that is needed.
$sudo apt-get update -qq || echo "Not every list of packages could be updated." >&2
# shellcheck disable=SC2086 # One word for each package.
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
