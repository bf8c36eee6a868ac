#!/usr/bin/env bash
# Compiles and links the core for macOS on arm64 and x86-64, with warnings as errors. Nothing is run.
# It needs python3 and micromamba, and installs the rest under build: zig, which has clang, a linker
# and Apple's C headers, and conda-forge's CPython for macOS.
#
# Usage: tools/macos.sh quick    unoptimised
#        tools/macos.sh full     optimised, as for the wheels
# MACOS_PYTHON chooses another CPython, such as 3.13 or 3.14t.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/installing.sh

task=${1-}
case $task in
quick) options=(-Doptimization=0 -Db_ndebug=false -Dc_args=-Dalways_inline=unused) ;;
full) options=() ;;
*) echo "the tasks are quick and full" >&2 && exit 2 ;;
esac
version=${MACOS_PYTHON:-3.14}
oldest_macos=11.0
work=$PWD/build/macos
export ZIG_GLOBAL_CACHE_DIR=$work/zig-cache ZIG_LOCAL_CACHE_DIR=$work/zig-cache
unset CC CFLAGS LDFLAGS

# install_python PLATFORM FOLDER
install_python() {
    local package=python=${version%t}
    [[ $version != *t ]] || package+="=*_cp${version/./}"
    CONDA_OVERRIDE_OSX=14 micromamba create -y -q --no-deps --platform "$1" -p "$2" -c conda-forge \
        "$package" >/dev/null
}

# write_cross_file CPU ZIG_CPU PYTHON_FOLDER
# meson can only ask this machine's CPython for headers, so those for macOS go before them.
# A module may leave any symbol to be found when it is loaded. Here each must be in libpython or in
# the system's library, or the link fails.
write_cross_file() {
    cat <<INI
[binaries]
c = ['$zig', 'cc', '-target', '$1-macos.$oldest_macos', '-mcpu=$2', '-fno-sanitize=undefined',
     '-isystem', '$3/include/python$version']
ar = ['$zig', 'ar']
strip = 'true'
[built-in options]
c_link_args = ['$3/lib/libpython$version.dylib', '-Wl,-undefined,error']
[host_machine]
system = 'darwin'
subsystem = 'macos'
cpu_family = '$1'
cpu = '$1'
endian = 'little'
INI
}

# build_for CPU ZIG_CPU PLATFORM
build_for() {
    local place=$work/$version-$1
    once "$place/python/is-installed" install_python "$3" "$place/python"
    if [ ! -f "$place/$task/build.ninja" ]; then
        write_cross_file "$1" "$2" "$place/python" >"$place/$task.ini"
        meson setup "$place/$task" --cross-file "$place/$task.ini" -Dwerror=true "${options[@]}" >/dev/null
    fi
    ninja -C "$place/$task" --quiet
    echo "Linked for macOS $oldest_macos on $1 and CPython $version, and not run."
}

use_tools ziglang==0.15.2
zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig
build_for aarch64 apple_m1 osx-arm64
# Apple's clang infers evex512 from the flags for AVX-512, whereas zig turns it off unless told.
build_for x86_64 core2+evex512 osx-64
