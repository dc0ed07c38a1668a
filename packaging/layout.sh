# shellcheck shell=bash
# Which file goes where below a prefix. The scripts in this folder source it, and make runs them.
umask 022

readonly RUNNER=bin/tickprof LIBRARIES=lib/tickprof DOCUMENTS=share/doc/tickprof
readonly MANUAL=share/man/man1/tickprof.1 ZSH_COMPLETION=share/zsh/site-functions/_tickprof

# The files in folders that other programs share, each with its source.
declare -rA SHARED_FILES=(
    [$RUNNER]=$TICKPROF_BUILD/bin/tickprof
    [include/tickprof.h]=include/tickprof.h
    [$MANUAL]=docs/tickprof.1
    [share/bash-completion/completions/tickprof]=packaging/completion/tickprof.bash
    [$ZSH_COMPLETION]=packaging/completion/tickprof.zsh
)

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# Prints DESTDIR and PREFIX together. Only bash expands the tilde in `make PREFIX=~/.local`.
chosen_root() {
    local prefix=${TICKPROF_PREFIX/#\~\//$HOME/} destdir=${TICKPROF_DESTDIR/#\~\//$HOME/}
    [[ $prefix == /* ]] || fail "PREFIX must be an absolute path, not '$prefix'."
    printf '%s\n' "$destdir${prefix%/}"
}

# `install` replaces a file and does not write into it, which would crash a program that is being profiled.
install_files() {
    local root=$1 file
    for file in "${!SHARED_FILES[@]}"; do
        install -D -m "$([[ $file == "$RUNNER" ]] && echo 755 || echo 644)" -- "${SHARED_FILES[$file]}" "$root/$file"
    done
    install -D -m 644 -t "$root/$LIBRARIES" "$TICKPROF_BUILD/$LIBRARIES"/*.so
    # These keep their paths, so that the links between them work.
    for file in LICENSE *.md docs/*.md docs/*.png include/tickprof.h; do
        install -D -m 644 -- "$file" "$root/$DOCUMENTS/$file"
    done
}
