# shellcheck shell=bash
# What the .deb and the tarball share: a stripped installation, and the map from which its notices are written.
# shellcheck source=packaging/layout.sh
source packaging/layout.sh
# shellcheck source=packaging/notices.sh
source packaging/notices.sh

export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(date +%s)}
readonly RUNNER_OBJECT=$TICKPROF_BUILD/package/runner.o
readonly LINKER_MAP=$TICKPROF_BUILD/package/${0##*/}.map
readonly PACKAGES_HINT="On Debian and Ubuntu, run: scripts/packages.sh package"

require_tools() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || fail "This needs $tool. $PACKAGES_HINT"
    done
}

# stage ROOT LINKER_ARGUMENT...
stage() {
    local root=$1
    require_tools dpkg-query readelf strip
    install_files "$root"
    sh -c "$TICKPROF_LINKER"' "$@"' sh -s -Wl,-Map="$LINKER_MAP" -o "$root/$RUNNER" "$RUNNER_OBJECT" "${@:2}" ||
        fail "The runner could not be linked. $PACKAGES_HINT"
    # Their symbols name the hooks in a profile.
    strip --strip-debug "$root/$LIBRARIES"/*.so

    gzip -9n <"$RUNNER_OBJECT" >"$root/$DOCUMENTS/runner.o.gz"
}
