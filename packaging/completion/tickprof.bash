# shellcheck shell=bash
# bash completion for tickprof. `tickprof __complete` knows the command line: see runner/cli/completion.h.

# bash splits at = and : too. Fills `words` with whole words up to the cursor, and `starts` with their
# indices in COMP_WORDS.
_tickprof_join_words() {
    local rest=${COMP_LINE:0:COMP_POINT} index piece
    for ((index = 0; index <= COMP_CWORD; index++)); do
        if ((index == 0)) || [[ $rest == [[:space:]]* ]]; then
            words+=("") starts+=("$index")
            rest=${rest#"${rest%%[![:space:]]*}"}
        fi
        piece=${COMP_WORDS[index]}
        ((index < COMP_CWORD)) || piece=$rest
        words[-1]+=$piece
        rest=${rest:${#piece}}
    done
}

# _tickprof_command INDEX WORD: completes WORD of the command that starts at COMP_WORDS[INDEX].
_tickprof_command() {
    if declare -F _command_offset >/dev/null; then # From bash-completion.
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
    else
        compopt -o default
    fi
}

_tickprof() {
    local words=() starts=() runner lines line kept=""
    _tickprof_join_words
    COMPREPLY=()
    # read takes away backslashes, as the shell would.
    # shellcheck disable=SC2162
    read runner <<<"${words[0]//[\"\']/}"
    runner=$(type -P -- "${runner/#\~\//$HOME/}") || return
    local word=${words[-1]#[\"\']}
    mapfile -t lines < <("$runner" __complete "${words[@]:1:${#words[@]}-2}" "$word" 2>/dev/null)

    # bash replaces only $2, the end of the word.
    local before=${word%"$2"}
    for line in "${lines[@]}"; do
        case $line in
        ":keep "*) kept=${line#* } ;;
        ":command "*[!0-9]*) ;; # A subscript is evaluated, so it must be a number.
        ":command "*) _tickprof_command "${starts[${line#* }]}" "$2" ;;
        :files) compopt -o default ;;
        :folders) compopt -o dirnames ;;
        :pids) mapfile -t COMPREPLY < <(cd /proc >/dev/null && compgen -d -X '*[!0-9]*' -- "$2") ;;
        *)
            line=$kept${line%%$'\t'*}
            [[ $line == "$word"* ]] || continue
            [[ $line != *= ]] || compopt -o nospace
            COMPREPLY+=("${line#"$before"}")
            ;;
        esac
    done
}

complete -F _tickprof tickprof
