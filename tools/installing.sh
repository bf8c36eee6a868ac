# How the scripts for other platforms install what they need. They source this from the checkout's top.

# once FILE COMMAND... runs the command unless the file says that it has succeeded before.
once() {
    [ -e "$1" ] && return
    "${@:2}"
    touch "$1"
}

# install_debian PACKAGES...
install_debian() {
    [ "$(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | uniq)" != installed ] || return 0
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

# use_tools PACKAGES... puts these, meson, ninja and a recent pip first on the PATH.
use_tools() {
    local place=$PWD/build/tools
    [ -x "$place/bin/pip" ] || python3 -m venv "$place"
    "$place/bin/pip" install --quiet --disable-pip-version-check --no-compile \
        'pip>=25.1' meson ninja "$@"
    export PATH=$place/bin:$PATH
}
