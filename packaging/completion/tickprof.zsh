#compdef tickprof
# zsh completion for tickprof. `tickprof __complete` knows the command line: see runner/cli/completion.h.

local runner=${${(Q)words[1]}/#\~\//$HOME/} line result=1
local -a candidates keys expl
runner=$(whence -p -- "$runner") || return

for line in ${(f)"$("$runner" __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
    case $line in
    (':keep '*) compset -P "${(b)line#* }" ;;
    (':command '<->) # Only a number, since it is evaluated.
        shift ${line#* } words
        (( CURRENT -= ${line#* } ))
        _normal
        return ;;
    (:files) _files && result=0 ;;
    (:folders) _files -/ && result=0 ;;
    (:pids) _pids && result=0 ;;
    (*=) keys+=($line) ;;
    (*) candidates+=("${line/$'\t'/:}") ;;
    esac
done

(( $#keys )) && _wanted keys expl key compadd -S '' -a keys && result=0
(( $#candidates )) && _describe argument candidates && result=0
return result
