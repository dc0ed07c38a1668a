# shellcheck shell=bash
# Writes the notices for the archives that the linker took code from and the shared libraries that a package
# carries, out of the packages that own them.

# By source package, the terms of the code that is linked. Read a library's licence before adding it here.
declare -rA LICENCES=(
    [bzip2]="bzip2-1.0.6"
    [elfutils]="LGPL-3.0-or-later"
    [gcc]="GPL-3.0-or-later with the GCC Runtime Library Exception"
    [glibc]="LGPL-2.1-or-later with a linking exception"
    [json-c]="MIT"
    [libiberty]="LGPL-2.0-or-later; cp-demangle.o: GPL-2.0-or-later with a linking exception"
    [libunwind]="MIT"
    [libzstd]="BSD-3-Clause"
    [protobuf-c]="BSD-2-Clause"
    [sqlite3]="public domain"
    [xxhash]="BSD-2-Clause"
    [xz-utils]="public domain or 0BSD"
    [zlib]="Zlib"
    [zycore-c]="MIT"
    [zydis]="MIT"
)
# Other parts of libiberty are under the GPL with no exception.
readonly LIBIBERTY_OBJECTS='cp-demangle|rust-demangle|safe-ctype'

# linked_packages MAP LIBRARY...
# Prints a line of "SOURCE VERSION PACKAGE" for each source package in the linker's map or among the libraries.
linked_packages() {
    local members file owner
    members=$(grep -oE '/[^ ()]*\.a\([^)]*\)' "$1" | sort -u)
    ! grep -F /libiberty.a <<<"$members" | grep -vE "\(($LIBIBERTY_OBJECTS)\.o\)" >&2 ||
        fail "Check the licence of those objects, then add them to packaging/notices.sh."
    printf '%s\n' "$members" "${@:2}" | cut -d'(' -f1 | uniq | while read -r file; do
        file=$(realpath "$file")
        owner=$(dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}") ||
            fail "No package owns $file, so its licence is unknown."
        dpkg-query --show --showformat '${source:Package} ${source:Version} ${Package}\n' "${owner%%: *}"
    done | sort -u -k1,1
}

# write_notices FOLDER MAP LINKER_ARGUMENTS CARRIED_LIBRARY...
# Sets lgpl_sources to the NAME=VERSION of each source package that has to be offered with the result.
write_notices() {
    local folder=$1 packages source version package licence table="" text
    packages=$(linked_packages "$2" "${@:4}") || exit
    lgpl_sources=()
    while read -r source version package; do
        licence=${LICENCES[${source/#gcc-*/gcc}]:-}
        [[ $licence ]] || fail "Check the licence of $source, then add it to packaging/notices.sh."
        [[ $licence != LGPL* || $source == glibc ]] || lgpl_sources+=("$source=$version")
        install -D -m 644 "/usr/share/doc/$package/copyright" "$folder/licences/$source.txt"
        table+=$(printf '    %-11s %-24s %s' "$source" "$version" "$licence")$'\n'
    done <<<"$packages"
    for text in GPL-2 GPL-3 LGPL-2 LGPL-2.1 LGPL-3; do
        install -m 644 "/usr/share/common-licenses/$text" "$folder/licences/$text.txt"
    done

    cat >"$folder/NOTICES" <<END
tickprof's own code is under the MIT licence. The program $RUNNER also contains,
or comes with, code from these libraries, as packaged in $(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release):

$table
The folder licences/ has each one's copyright notice, and the GNU licences.

The libraries that are marked LGPL, and their use here, are covered by the GNU
Lesser (or Library) General Public License. You may change them, reverse-engineer
the program to debug your changes, and link it again. runner.o.gz holds all of the
program's own code. With your libraries in DIR, this makes a new $RUNNER:

    gzip -dc runner.o.gz >runner.o
    cc -o tickprof runner.o -LDIR ${3//\$/\\\$}

Whoever passes this program on must offer the source of those libraries with it,
or from the same place. On the system above, with deb-src enabled, this fetches it:

    apt-get source --download-only ${lgpl_sources[*]}
END
}
