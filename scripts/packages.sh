#!/usr/bin/env bash
# Usage: scripts/packages.sh GROUP...
# Installs the Debian and Ubuntu packages of these groups. Other scripts source it, and call require_packages.

declare -A PACKAGES=(
    [build]="gcc binutils make libc6-dev libdw-dev libelf-dev libiberty-dev liblzma-dev libsqlite3-dev libxxhash-dev
             libjson-c-dev libprotobuf-c-dev libunwind-dev libzydis-dev protobuf-c-compiler protobuf-compiler zlib1g-dev"
    [demo]="sqlite3"
    [package]="binutils dpkg-dev libbz2-dev"
    [test]="libcmocka-dev python3-pytest python3-pytest-xdist binutils g++ libc6-dev-i386 musl-tools rustc
            libpython3-dev sqlite3 xz-utils dwz libdebuginfod1 llvm gfortran
            clang default-jdk-headless gdb golang-go libclang-rt-dev libjemalloc2 nodejs redis-tools
            chromium chromium-driver libmpich-dev libomp-dev libtbb-dev mpich npm python3-jsonschema python3-setproctitle python3-selenium time valgrind
            bash-completion busybox-static groff-base zsh libfuse3-dev liburing-dev
            libboost-context-dev libgmp-dev lld lua5.4 luajit mold php-cli python3-greenlet ruby linux-perf
            heaptrack libtcmalloc-minimal4 libmimalloc2.0"
    [soak]="git stress-ng debian-archive-keyring mount util-linux erlang-base qemu-system-x86 libgoogle-perftools4 libgc1"
    [fuzz]="clang libclang-rt-dev"
    [lint]="libcmocka-dev g++ clang clang-format clang-tidy default-jdk-headless flake8 mypy shellcheck
            eslint libmpich-dev libomp-dev libtbb-dev node-typescript"
)

is_installed() {
    # Rust is often installed by rustup, with which the package conflicts.
    [[ $1 == rustc ]] && rustc --version &>/dev/null && return
    # So does Node.js from its makers' own repository.
    [[ $1 == nodejs ]] && node --version &>/dev/null && return
    [[ $1 == npm ]] && npm --version &>/dev/null && return
    # And the package busybox.
    [[ $1 == busybox-static ]] && command -v busybox >/dev/null && return
    dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

install_packages() {
    local as_root=()
    if ((EUID != 0)); then
        command -v sudo >/dev/null || return
        as_root=(sudo)
    fi
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    # One broken source makes the update fail, though the others may have all that is needed.
    "${apt[@]}" update || true
    "${apt[@]}" install --no-install-recommends --no-remove "$@"
}

require_packages() {
    local group package names wanted=() missing=()
    for group; do
        read -ra names <<<"${PACKAGES[$group]//$'\n'/ }"
        wanted+=("${names[@]}")
    done
    mapfile -t wanted < <(printf '%s\n' "${wanted[@]}" | sort -u)

    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. If the next steps fail, install your system's equivalents of:" >&2
        echo "    ${wanted[*]}" >&2
        return
    fi

    for package in "${wanted[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "Installing ${missing[*]}" >&2
    # stdin and stdout may be meant for a profiled program.
    if ! install_packages "${missing[@]}" </dev/null >&2; then
        echo "The packages could not be installed. Run this as root, then try again:" >&2
        echo "    apt-get install ${missing[*]}" >&2
        return 1
    fi
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    for group in "${@:-none}"; do
        [[ -v PACKAGES[$group] ]] && continue
        echo "Usage: $0 GROUP...   The groups are: ${!PACKAGES[*]}" >&2
        exit 2
    done
    require_packages "$@"
fi
