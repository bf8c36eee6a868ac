#!/usr/bin/env bash
# Builds against musl, the C library of Alpine, and tests the result. It needs Debian and python3,
# and installs the rest with apt-get or under build.
#
# Usage: tools/musl.sh quick             links the core; tests the stack's extent and the text kernels
#        tools/musl.sh full [ARGS...]    pytest, on a CPython that it builds against musl
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/installing.sh

task=${1-}
[[ $task =~ ^(quick|full)$ ]] || { echo "the tasks are quick and full" >&2 && exit 2; }
shift
cpu=$(uname -m)
work=$PWD/build/musl
root=$work/root
# The Debian release whose sources are built, and its CPython.
release=trixie version=3.13
site=$root/lib/python$version/site-packages
# The wheels' libraries have packed relocations, and crash under a musl before 1.2.4. The tests of
# allocation failure unwind the stack, which needs an index that musl-gcc does not ask for.
link_flags=-Wl,--dynamic-linker=$root/usr/lib/$cpu-linux-musl/libc.so,--eh-frame-hdr
unset CC CFLAGS LDFLAGS PYTHONPATH

# release_apt ARGUMENTS... runs apt-get on that release, from the system's own mirror.
release_apt() {
    mkdir -p "$work"/apt/{lists/partial,parts}
    local mirror keys=/usr/share/keyrings/debian-archive-keyring.gpg
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    printf "%s [signed-by=$keys] $mirror $release main\n" deb deb-src >"$work/apt/sources.list"
    apt-get -qq -o "Dir::State=$work/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$work/apt" \
        -o "Dir::Etc::SourceList=$work/apt/sources.list" -o "Dir::Etc::SourceParts=$work/apt/parts" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# fetch SOURCE_PACKAGES... unpacks each as its authors released it, and the release's musl.
fetch() {
    release_apt update
    rm -rf "$work/sources"
    mkdir -p "$work/sources" "$root"
    cd "$work/sources"
    for package; do
        release_apt source --download-only "$package"
        mkdir "$package"
        tar -xf "$package"_*.orig.tar.?z -C "$package" --strip-components=1
    done
    release_apt download musl
    dpkg-deb -x musl_*.deb "$root"
}

# Its threads keep musl's default stack of 128 KiB, which is less than Alpine's CPython gives them.
compile_python() {
    export CC=musl-gcc CFLAGS="-O1 -fPIC" CPPFLAGS=-I$root/include MAKEFLAGS=-j$(nproc)
    export LDFLAGS="-L$root/lib -Wl,-rpath,$root/lib" PKG_CONFIG_LIBDIR=$root/lib/pkgconfig
    mkdir -p "$root"/{include,lib}
    ln -sf /usr/include/{linux,asm-generic,"$cpu"-linux-gnu/asm} "$root/include"

    cd "$work/sources/zlib"
    ./configure --prefix="$root"
    make install

    cd ../bzip2
    make libbz2.a CC=$CC CFLAGS="$CFLAGS"
    cp bzlib.h "$root/include"
    cp libbz2.a "$root/lib"

    cd ../xz-utils
    ./configure --prefix="$root" --disable-shared --disable-nls
    make -C src/liblzma install

    cd ../libffi
    autoreconf --install
    ./configure --prefix="$root" --disable-{shared,docs,multi-os-directory}
    make install

    cd ../sqlite3
    ./configure --disable-tcl
    make sqlite3.c
    $CC -shared -fPIC sqlite3.c -o "$root/lib/libsqlite3.so"
    cp sqlite3.h "$root/include"

    # Only because pyarrow imports ssl.
    cd ../openssl
    CFLAGS=-fPIC ./Configure --prefix="$root" --libdir=lib no-{apps,asm,docs,engine,legacy,quic,shared,tests}
    make install_dev

    cd "../python$version"
    LDFLAGS+=" $link_flags"
    # musl-gcc gives the name of the system's platform, which has glibc.
    sed -i 's/$CC --print-multiarch/true/' configure
    ./configure --prefix="$root" --without-{ensurepip,static-libpython,system-libmpdec,mimalloc} \
        --with-openssl="$root" --disable-test-modules OPT=-DNDEBUG
    make
    make install
}

build_python() {
    install_debian autoconf automake libltdl-dev libtool make perl pkgconf tcl xz-utils
    apt-get update -qq
    (fetch zlib bzip2 xz-utils libffi sqlite3 openssl "python$version")
    echo "Building CPython $version against musl. The log is $work/python.log"
    (compile_python) >"$work/python.log" 2>&1
    "$root/bin/python3" -c 'import bz2, ctypes, lzma, sqlite3, ssl, zlib, _decimal'
}

# pymongo has no wheel for musl. From its wheel for glibc, the Python code alone is loaded.
install_packages() {
    pip install --quiet --upgrade --no-compile --target "$site" --only-binary :all: \
        --python-version $version --platform={musllinux_1_2,musllinux_1_1,manylinux_2_28}_"$cpu" \
        --group={test,oracles,orjson} pandas pyarrow
}

# build_core PYTHON OPTIONS...
build_core() {
    if [ ! -f "$work/$task/build.ninja" ]; then
        # Debian's own pyconfig.h includes another, from among the system's headers.
        cat >"$work/$task.ini" <<INI
[binaries]
c = ['musl-gcc', '-idirafter', '/usr/include']
ar = 'ar'
strip = 'strip'
python = '$1'
[properties]
needs_exe_wrapper = false
[host_machine]
system = 'linux'
cpu_family = '$cpu'
cpu = '$cpu'
endian = 'little'
INI
        meson setup "$work/$task" --cross-file "$work/$task.ini" -Dwerror=true "${@:2}" >/dev/null
    fi
    ninja -C "$work/$task" --quiet
}

# With no CPython for musl at hand, this takes the headers of the one for glibc.
quick() {
    build_core "$(command -v python)" -Dkernels=portable -Dfuzzers=replay \
        -Doptimization=0 -Dc_args=-Dalways_inline=unused
    musl-gcc -Wall -Wextra -Werror -Isrc tests/engine/stack_extent.c "$work/quick/src/libplain.a" \
        -o "$work/stack_extent"
    "$work/stack_extent"
    "$work/quick/fuzz/kernels"
}

full() {
    once "$root/has-python" build_python
    once "$root/has-packages" install_packages
    build_core "$root/bin/python3" -Dc_link_args=-Wl,--eh-frame-hdr
    rm -rf "$site/tercel"
    cp -r python/tercel "$site"
    cp "$work"/full/src/_core*.so "$site/tercel"
    printf '#!%s\nfrom tercel._cli import run\nrun()\n' "$root/bin/python3" >"$root/bin/tercel"
    chmod +x "$root/bin/tercel"
    # The unwinder of Debian's gcc needs glibc, so the tests take the one in numpy's wheel.
    local unwinder=("$site"/numpy.libs/libgcc_s*)
    export CC="musl-gcc $link_flags -Wl,--no-as-needed,-rpath,$site/numpy.libs $unwinder"
    [ $# -gt 0 ] || set -- -n "$(nproc)" --dist worksteal
    # The workers must collect the same tests in the same order, so they share a seed for hashes.
    PYTHONHASHSEED=1 "$root/bin/python3" -m pytest -p no:cacheprovider "$@"
}

mkdir -p "$work"
install_debian musl-tools
use_tools
"$task" "$@"
