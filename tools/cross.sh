#!/usr/bin/env bash
# Cross-compiles for another processor and tests under qemu-user. It needs Debian, with qemu-user and
# the target's gcc, and `meson`, `ninja` and a `python` with pip on the PATH.
#
# Usage: tools/cross.sh aarch64|s390x kernels            the text kernels, on generated input
#        tools/cross.sh aarch64 counts [COMPILER...]     their instructions, NEON against portable
#        tools/cross.sh aarch64|s390x tests [ARGS...]    pytest, on Debian's Python for that target
set -euo pipefail
cd "$(dirname "$0")/.."

cpu=$1 task=$2
shift 2
case $cpu in
aarch64) architecture=arm64 endian=little ;;
s390x) architecture=s390x endian=big ;;
*) echo "the targets are aarch64 and s390x" >&2 && exit 2 ;;
esac
work=$PWD/build/cross/$cpu
root=$work/root

# Unpacks the target's Python and its libraries, apart from the system's own packages.
fetch_python() {
    mkdir -p "$work"/apt/{lists,archives}/partial
    touch "$work/apt/status"
    local apt=(
        apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State=$work/apt" -o "Dir::State::status=$work/apt/status"
        -o "Dir::Cache=$work/apt" -o APT::Sandbox::User="$(id -un)"
    )
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends python3 libpython3-dev
    for package in "$work"/apt/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
    # These would be followed to the host's files.
    find "$root" -type l -lname '/*' -printf '%l %p\n' |
        while read -r target link; do ln -sfn "$root$target" "$link"; done
    python -m pip install --quiet --target "$work/packages" pytest pytest-xdist typing-extensions attrs
    # The script gives itself as the program's name, so that child processes come through it too.
    cat >"$work/python" <<EOF
#!/bin/sh
PYTHONHOME="$root/usr" PYTHONPATH="\$PYTHONPATH:$work/packages" \\
    exec qemu-$cpu -L "$root" -0 "$work/python" "$root/usr/bin/python3" "\$@"
EOF
    chmod +x "$work/python"
}

configure() {
    cat >"$work/cross.ini" <<EOF
[binaries]
c = '$cpu-linux-gnu-gcc'
python = '$work/python'
exe_wrapper = ['qemu-$cpu', '-L', '$root']
[built-in options]
c_args = ['-idirafter', '$root/usr/include']
[host_machine]
system = 'linux'
cpu_family = '$cpu'
cpu = '$cpu'
endian = '$endian'
EOF
    meson setup "$work/build" --cross-file "$work/cross.ini" -Dwerror=true -Doptimization=1 \
        -Dfuzzers=replay >/dev/null
}

case $cpu/$task in
aarch64/counts) exec python bench/kernel_counts.py "$@" ;;
*/kernels | */tests) ;;
*) echo "the tasks are kernels, tests and, for aarch64, counts" >&2 && exit 2 ;;
esac
[ -x "$work/python" ] || fetch_python
[ -f "$work/build/build.ninja" ] || configure
if [ "$task" = kernels ]; then
    ninja -C "$work/build" --quiet fuzz/kernels
    "qemu-$cpu" -L "$root" "$work/build/fuzz/kernels"
else
    ninja -C "$work/build" --quiet
    rm -rf "$work/tercel" && cp -r python/tercel "$work" && cp "$work"/build/src/_core*.so "$work/tercel"
    # qemu's own memory would count against a child's cap.
    TERCEL_CHILD_MEMORY=4096 PYTHONPATH=$work "$work/python" -m pytest -p no:cacheprovider "$@"
fi
