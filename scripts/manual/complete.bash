# shellcheck shell=bash disable=SC2154 # the generated tables come first

_profagg_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_profagg_offer_kind() {
    case $1 in
    files | directories) compopt -o filenames 2>/dev/null ;;&
    files) _profagg_offer -f ;;
    directories) _profagg_offer -d ;;
    processes) _profagg_offer -W "$(cd /proc && echo [0-9]*)" ;;
    choices) _profagg_offer -W "$choices" ;;
    esac
}

# The word at index $1 is the command to be profiled.
_profagg_offer_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif [ "$1" = "$COMP_CWORD" ] && [[ $word != */* ]]; then
        _profagg_offer -c
    else
        _profagg_offer_kind files
    fi
}

_profagg() {
    local word=${COMP_WORDS[COMP_CWORD]} name=${COMP_WORDS[1]} i
    local kind choices options='' operands=nothing
    COMPREPLY=()
    if [ "$COMP_CWORD" = 1 ] || [ "$name" = help ]; then
        _profagg_offer -W "$_profagg_commands --help --version"
        return
    fi
    _profagg_command "$name"
    for ((i = 2; i < COMP_CWORD; i++)); do
        if _profagg_value "$name" "${COMP_WORDS[i]}"; then
            # Readline makes words of = and :, as in --event=cycles:u.
            ((i++))
            while [[ ${COMP_WORDS[i]-} == [=:] || ${COMP_WORDS[i + 1]-} == [=:] ]]; do ((i++)); done
            ((i >= COMP_CWORD)) || continue
            word=${word#=}
            _profagg_offer_kind "$kind"
            return
        elif [ "$operands" = command ] && [[ ${COMP_WORDS[i]} == -- ]]; then
            _profagg_offer_command $((i + 1))
            return
        elif [ "$operands" = command ] && [[ ${COMP_WORDS[i]} != -* ]]; then
            _profagg_offer_command "$i"
            return
        fi
    done
    if [[ $word == -* ]]; then
        _profagg_offer -W "$options"
    elif [ "$operands" = command ]; then
        _profagg_offer_command "$COMP_CWORD"
    else
        _profagg_offer_kind "$operands"
    fi
}

complete -F _profagg profagg
