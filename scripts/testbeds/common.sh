# shellcheck shell=bash
# What the recipes of scripts/testbed share.

# unpack_debian SUITE PACKAGE...: unpacks into the current folder, and leaves the state of the host's apt alone.
unpack_debian() {
    local suite=$1 state=$PWD/apt mirror package
    shift
    # shellcheck disable=SC2016 # The fields are apt's.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [[ $mirror ]] || fail "apt knows no Debian mirror. Add one to its sources, and run apt-get update"

    mkdir -p "$state"/{lists/partial,cache/archives/partial,none}
    touch "$state/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$state/sources.list"
    local apt=(apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/none"
        -o Dir::State::Lists="$state/lists" -o Dir::State::Status="$state/status" -o Dir::Cache="$state/cache"
        -o Acquire::Languages=none -o APT::Sandbox::User=root)
    "${apt[@]}" update
    (cd "$state" && "${apt[@]}" download "$@")
    for package in "$state"/*.deb; do dpkg-deb --extract "$package" .; done
    rm -r "$state"
}

# run_with_files FOLDER COMMAND...: in a mount namespace, FOLDER's programs and libraries cover the host's.
# The loader keeps its usual path, so tickprof takes programs for native ones and preloads into them.
run_with_files() {
    local folder=$1 file table
    shift
    table=$(mktemp)
    for file in "$folder"/usr/{bin/*,lib/x86_64-linux-gnu/{*.so.*,gconv}}; do
        if [[ -e $file && -e ${file#"$folder"} ]]; then echo "${file// /\\040} ${file#"$folder"} none bind,ro"; fi
    done >"$table"
    # One `mount` does it all: between two, no program could start, as loader and libc would not match.
    # shellcheck disable=SC2016
    exec unshare --mount bash -c 'mount --all --fstab "$1" || exit 125; rm "$1"; exec "${@:2}"' testbed "$table" "$@"
}

# Whether stdout and stderr are one file. A guest then gets one stream for both, which keeps their order.
output_is_joined() { [[ /proc/$$/fd/1 -ef /proc/$$/fd/2 ]]; }
