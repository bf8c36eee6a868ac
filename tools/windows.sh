#!/usr/bin/env bash
# Builds for Windows on x86-64, and runs the result on CPython for Windows under Wine. It needs Debian
# on x86-64, python3 and micromamba, and installs the rest with apt-get or under build.
#
# Usage: tools/windows.sh quick             an unoptimised build, and the tests nearest the platform
#        tools/windows.sh full              the wheel's build, and every test; then `quick` on 3.14t
#        tools/windows.sh bench [ARGS...]   that build against orjson. ARGS go to bench/run.py
#        tools/windows.sh pytest [ARGS...]  some tests again, on the core that was built last
# WINDOWS_PYTHON chooses another CPython, such as 3.11, or 3.14t for `quick`.
#
# As for the wheel, meson drives clang-cl, and the module runs on Microsoft's ucrtbase.dll. In place of
# Microsoft's SDK there are Wine's headers and import libraries, and the files in tools/windows.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/installing.sh

task=${1-}
if [[ ! $task =~ ^(quick|full|bench|pytest)$ ]]; then
    echo "the tasks are quick, full, bench and pytest" >&2 && exit 2
fi
shift
version=${WINDOWS_PYTHON:-3.14}
llvm=19
work=$PWD/build/windows
place=$work/$version
root=$place/python
site=$root/Lib/site-packages
export WINEPREFIX=$work/wine WINEDEBUG=-all
export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b'
# clang-cl and lld-link find the SDK through these, as they do on Windows.
export INCLUDE="$PWD/tools/windows;/usr/include/wine/wine/msvcrt;/usr/include/wine/wine/windows"
export LIB=$work/lib
unset CC CFLAGS LDFLAGS PYTHONPATH PYTHONDONTWRITEBYTECODE

# Files, pipes, consoles, signals, stacks, the size of `long`, and a pass over each format.
nearest_tests=(
    tests/io/test_{windows,targets,sources}.py tests/cli/test_{windows,process,terminal}.py
    tests/engine/test_{depth,environment,input,round_trips,text}.py
    tests/engine/typed/test_values.py tests/formats/json/test_{numbers,strings}.py
    -k 'not million'
)

make_toolchain() {
    local wine_libraries=/usr/lib/x86_64-linux-gnu/wine/x86_64-windows name
    mkdir -p "$work/bin" "$LIB"
    ln -sf "/usr/lib/llvm-$llvm/bin/clang" "$work/bin/clang-cl"
    ln -sf "/usr/lib/llvm-$llvm/bin/lld" "$work/bin/lld-link"
    printf '#!/bin/sh\nexec lld-link /lib "$@"\n' >"$work/bin/llvm-lib"
    chmod +x "$work/bin/llvm-lib"
    PATH=$work/bin:$PATH
    # The libraries that meson and clang-cl name by default.
    for name in kernel32 user32 gdi32 winspool shell32 ole32 oleaut32 uuid comdlg32 advapi32; do
        ln -sf "$wine_libraries/lib$name.a" "$LIB/$name.lib"
    done
    ln -sf "$wine_libraries/libucrtbase.a" "$LIB/oldnames.lib"
    clang-cl /nologo /c /O1 /GS- /Zl /Fo"$LIB/" tools/windows/{runtime,program}.c
    llvm-lib /out:"$LIB/msvcrt.lib" "$LIB"/{runtime,program}.obj
    ln -sf msvcrt.lib "$LIB/libcmt.lib"
}

# make_library SOURCE RESULT
make_library() {
    local flags=()
    [[ $version != *t ]] || flags+=(-DPy_GIL_DISABLED)
    clang-cl /nologo /LD /MD /O1 -fuse-ld=lld -imsvc "$root/include" "${flags[@]}" /Fo"$place/" \
        /Fe"$2" "$1" /link /libpath:"$root/libs" advapi32.lib kernel32.lib
}

install_python() {
    local package=python=${version%t}
    [[ $version != *t ]] || package+="=*_cp${version/./}"
    micromamba create -y -q --platform win-64 -p "$root" -c conda-forge "$package" >/dev/null
    ln -sfn include "$root/Include"
    cp tools/windows/sitecustomize.py "$root/Lib"
    make_library tools/windows/bcryptprimitives.c "$root/bcryptprimitives.dll"
    # meson must be told of the interpreter's folders as this system spells them.
    cat >"$place/python-for-meson" <<END
#!/bin/bash
set -o pipefail
wine '$root/python.exe' "\$@" </dev/null 2> >(cat >&2) | sed 's|Z:\\\\\\\\|/|g; s|\\\\\\\\|/|g'
END
    chmod +x "$place/python-for-meson"
}

# install_wheels ARGUMENTS... Unlike pip, uv can choose the dependencies for another platform.
install_wheels() {
    uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version "${version%t}" \
        --only-binary :all: --target "$site" "$@"
}

# build NAME OPTIONS... builds the core, and installs it in the interpreter.
build() {
    if [ ! -f "$place/$1/build.ninja" ]; then
        cat >"$place/cross.ini" <<END
[binaries]
c = 'clang-cl'
c_ld = 'lld-link'
ar = 'llvm-lib'
strip = 'true'
python = '$place/python-for-meson'
exe_wrapper = 'wine'
[host_machine]
system = 'windows'
cpu_family = 'x86_64'
cpu = 'x86_64'
endian = 'little'
END
        # meson-python gives b_vscrt too.
        meson setup "$place/$1" --cross-file "$place/cross.ini" -Db_vscrt=md -Dwerror=true "${@:2}" \
            >"$place/$1.log" || { cat "$place/$1.log" && return 1; }
    fi
    ninja -C "$place/$1" --quiet
    rm -rf "$site/tercel"
    mkdir -p "$site/tercel"
    cp "$place/$1"/src/_core*.pyd "$site/tercel"
}

# Under Wine, CPython cannot start if a standard stream is a file, so it is given pipes.
python() {
    cp -rp python/tercel "$site"
    # Many tests start a child, which must find its imports compiled whatever drive it is on.
    PYTHONPYCACHEPREFIX="Z:${place//\//\\}\\bytecode" wine "$root/python.exe" "$@" < <(:) 2>&1 | cat
}

# The core must choose what the processor has, and must be able to use CPython's layouts.
check_choices() {
    local expected=sse2
    ! grep -qw avx2 /proc/cpuinfo || expected=avx2
    wine --version 2>/dev/null
    python -c "import sys, tercel
print(sys.version, info := tercel.build_info(), sep='\n')
assert info['internals'] and info['simd'] == info['simd_available'][-1]
assert '$expected' in info['simd_available']"
}

pytest() {
    local name
    for name in allocator tracer; do
        make_library "tests/support/$name.c" "$place/_$name.pyd"
    done
    # The workers must collect the same tests in the same order, so they share a seed for hashes.
    TERCEL_COMPILED=Z:$place PYTHONHASHSEED=$((RANDOM + 1)) \
        python -m pytest -o cache_dir="$place/cache" "$@"
}

# It counts the tests that are skipped for any reason, and not only for the platform.
check_few_skipped() {
    python3 - "$1" <<END
import sys, xml.etree.ElementTree as xml
suite = xml.parse(sys.argv[1]).getroot()[0]
skipped, tests = int(suite.get("skipped")), int(suite.get("tests"))
print(f"{skipped} of {tests} tests were skipped, or {skipped / tests:.2%}. It must be under 2%.")
sys.exit(skipped >= 0.02 * tests)
END
}

mkdir -p "$place"
install_debian wine wine64 libwine-dev "clang-$llvm" "lld-$llvm"
use_tools uv
make_toolchain
# One server for the whole run, whose own processes hold none of this script's pipes.
mkdir -p "$WINEPREFIX"
wineserver --persistent=30 </dev/null &>/dev/null || true
once "$work/has-wine" wine winecfg -v win10 &>/dev/null
wine wineboot </dev/null &>/dev/null
once "$place/has-python" install_python
each_core=(-n "$(nproc)" --dist worksteal)

case $task in
quick)
    # Only pure Python, which a free-threaded interpreter takes too.
    install_wheels pytest pytest-xdist annotated-types attrs rich typing-extensions tzdata
    build quick -Doptimization=0 -Db_ndebug=false -Dc_args=-Dalways_inline=unused
    check_choices
    pytest "${each_core[@]}" "${nearest_tests[@]}"
    ;;
full)
    install_wheels --group={test,oracles,orjson,tables,integrations}
    build full
    check_choices
    pytest "${each_core[@]}" -rfEs --junit-xml "$place/full.xml"
    check_few_skipped "$place/full.xml"
    # Without the GIL, CPython's headers differ much on Windows.
    [ -n "${WINDOWS_PYTHON-}" ] || WINDOWS_PYTHON=3.14t tools/windows.sh quick
    ;;
bench)
    # The group `bench` has a package without wheels for Windows, which this race does not need.
    install_wheels --group={test,oracles,orjson} ssrjson
    build full
    check_choices
    python tools/windows/against_orjson.py "$@"
    ;;
pytest) pytest "$@" ;;
esac
