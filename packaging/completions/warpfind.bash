# shellcheck shell=bash
# Completion of warpfind and wf. It needs nothing from bash-completion.

# Prints a command's options.
_warpfind_options() {
    local engine='--engine --transfer --gpu-memory' sources='--connect --system --host' own=
    case $1 in
    setup) own='--dry-run --undo' ;;
    index) own='--exclude --no-exclude --exclude-caches --no-exclude-caches --archives --no-archives --archive-charset
                --one-file-system --no-one-file-system --shared --no-shared --moved-from --keep --quiet
                --text --no-text --jobs --max-rate --resume --memory --scratch' ;;
    query) own="--sort --limit --offset --count --fixed --match-path --existing --long --null --json --csv --efu --lines --group-by
                --total --usage --group-sort --fields --recheck --at --color --explain --stats $sources $engine" ;;
    browse) own="--pick --null --sort --fixed --match-path --view --preview --mouse --history --opener --editor --pager --keys
                 --previewer --auto-refresh --group-by $sources $engine" ;;
    status) own="--json --all --check $engine" ;;
    refresh) own='--restore --quiet --resume --memory --scratch' ;;
    schedule) own='--print --at' ;;
    watch) own='--method --max-watches --fold-at --no-audit' ;;
    serve) own="--watch --share --user-connections --user-memory --query-seconds --stdio $engine" ;;
    import) own='--as --base --format --columns --null --escape --keep --encoding --date-order --memory --scratch' ;;
    cat) own='--text --archive-charset' ;;
    diff) own='--since --by-folder --metadata --group-by --total --usage --group-sort --csv
               --limit --count --null --json --color --fixed --match-path' ;;
    dupes) own="--limit --count --long --null --json --quiet --fixed --match-path $engine" ;;
    locate) own="--basename --wholename --ignore-case --regexp --regex --count --limit --existing --null --literal
                 --database --all $sources $engine" ;;
    esac
    echo "$own --store --help"
}

# Offers the words of $2 for the item after the last comma of $1.
_warpfind_offer() {
    local item=${1##*,}
    mapfile -t COMPREPLY < <(compgen -P "${1%"$item"}" -W "$2" -- "$item")
}

# $2 is -d for folders or -f for files.
_warpfind_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$2" -- "$1")
}

# Completes $2 as the value of the option or field $1. Fails if that takes none.
_warpfind_value() {
    local words=
    case $1 in
    --store | --scratch | --base | --database | -d | in: | parent:)
        _warpfind_files "$2" -d
        return 0
        ;;
    --sort | -s) words='path name ext size allocated entries modified changed created accessed rank best'
        words+=" -${words// / -}" ;;
    --engine) words='auto cpu gpu' ;;
    --transfer) words='pinned unified' ;;
    --group-by) words='ext type user group year folder folder:1 size age idle' ;;
    --fields) words='path name type size allocated modified changed created accessed mode uid gid user group entries
                     links inode member offline host path_base64' ;;
    --group-sort) words='bytes count label' ;;
    --color) words='auto always never' ;;
    --view) words='files changes duplicates usage' ;;
    --preview) words='auto yes no' ;;
    --mouse | --history | --auto-refresh) words='yes no' ;;
    --host) words=$(compgen -A hostname) ;;
    --method) words='auto inotify' ;;
    --format) words='auto lines null csv ncdu dwalk gpfs s3' ;;
    --escape) words='backslash percent' ;;
    --date-order) words='dmy mdy' ;;
    --opener | --editor | --pager | --previewer) words=$(compgen -c -- "$2") ;;
    --since | modified: | changed: | created: | accessed: | dm: | dc:) words='today yesterday thisweek lastweek thismonth lastmonth thisyear lastyear' ;;
    kind:) words='image video audio doc archive code' ;;
    type:) words='file dir link fifo socket block char' ;;
    is:) words='empty exec hidden ignored clutter broken member offline' ;;
    user:) words=$(compgen -u) ;;
    group:) words=$(compgen -g) ;;
    --limit | -n | --offset | --gpu-memory | --exclude | --archive-charset | --keep | --max-watches | --fold-at | \
        --user-connections | --user-memory | --query-seconds | --jobs | --max-rate | --memory | --as | --at | --check | \
        --columns | --encoding) ;;
    *) return 1 ;;
    esac
    _warpfind_offer "$2" "$words"
}

# $1 is the whole term, and $2 the part of it that readline replaces: what follows a colon, unless the user has changed
# COMP_WORDBREAKS.
_warpfind_term() {
    local term=${1##*[|(\!]}
    if [[ $term == *:* ]]; then
        _warpfind_value "${term%%:*}:" "${term#*:}"
        [[ $2 == *:* ]] && COMPREPLY=("${COMPREPLY[@]/#/${2%%:*}:}")
    elif [[ $term == [/~]* || $term == ./* || $term == ../* ]]; then
        _warpfind_files "$2" -f
    else
        compopt -o nospace 2>/dev/null
        _warpfind_offer "$2" 're: glob: exact: fuzzy: path: case: ext: kind: type: in: parent: size: modified: changed:
                              created: user: group: perm: depth: is: content: text:
                              abbr: startwith: endwith: target: saved:
                              accessed: allocated: entries: links: inode: samefile: newer: inlist:'
    fi
}

_warpfind() {
    local commands='setup index query browse status refresh schedule watch serve import forget verify cat diff dupes locate'
    local line=${COMP_LINE:0:COMP_POINT} words command=query first=1
    # shellcheck disable=SC2162 # a backslash keeps a space within its word
    read -a words <<<"${line}x"
    local current=${words[-1]%x} previous=${words[-2]} last=$((${#words[@]} - 1))
    COMPREPLY=()
    if [[ ${1##*/} != wf ]]; then
        [[ ${words[1]} == --store ]] && first=3
        [[ ${words[1]} == --store=* ]] && first=2
        command=${words[first]-}
        if ((last == first)) || [[ $command == help ]]; then
            _warpfind_offer "$2" "$commands --store --help --version"
            return
        fi
    fi
    if [[ " ${words[*]:0:last} " != *' -- '* ]]; then
        [[ $previous == -* ]] && _warpfind_value "$previous" "$current" && return
        [[ $current == --*=* ]] && _warpfind_value "${current%%=*}" "${current#*=}" && return
        [[ $current == -* ]] && _warpfind_offer "$2" "$(_warpfind_options "$command")" && return
    fi
    case $command in
    query | browse | diff | dupes) _warpfind_term "$current" "$2" ;;
    index | refresh | forget) _warpfind_files "$current" -d ;;
    import | cat) _warpfind_files "$current" -f ;;
    schedule) _warpfind_offer "$2" 'hourly daily off' ;;
    esac
    return 0
}

complete -F _warpfind warpfind wf
