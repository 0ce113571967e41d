# Functions that the scripts in this folder share. They run from the root of the checkout.

# require COMMAND:PACKAGE...    Installs the Debian packages whose commands are missing.
require() {
    local missing=() as_root=()
    for each in "$@"; do
        command -v "${each%%:*}" >/dev/null || missing+=("${each#*:}")
    done
    [ ${#missing[@]} != 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# copy_source FOLDER    Wheels are built from a copy, so that no earlier build can leak into them.
copy_source() {
    rm -rf "$1" && mkdir -p "$1"
    git ls-files -z --cached --others --exclude-standard | tar --null -T - --ignore-failed-read -cf - | tar -xf - -C "$1"
}
