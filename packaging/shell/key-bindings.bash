# shellcheck shell=bash
# Alt-W opens warpfind's browser, and inserts the picked paths at the cursor. Alt-J changes to a picked folder.
# Source this from ~/.bashrc.

warpfind_insert() {
    local path quoted words='' before
    while IFS= read -r -d '' path; do
        printf -v quoted '%q ' "$path"
        words+=$quoted
    done < <(command warpfind browse --pick -0 </dev/tty)
    before=${READLINE_LINE:0:READLINE_POINT}$words
    READLINE_LINE=$before${READLINE_LINE:READLINE_POINT}
    READLINE_POINT=${#before}
}

warpfind_cd() {
    local path
    IFS= read -r -d '' path < <(command warpfind browse --pick -0 type:dir </dev/tty) || return 0
    [[ -d $path ]] || path=${path%/*}/
    cd -- "$path" || return
}

# Bash draws a new prompt only after Enter. So Alt-J puts the line aside, presses Enter, and takes the line back.
warpfind_cd_and_clear() {
    warpfind_cd
    warpfind_line=$READLINE_LINE warpfind_point=$READLINE_POINT READLINE_LINE=
}

warpfind_take_line_back() {
    READLINE_LINE=$warpfind_line READLINE_POINT=$warpfind_point
}

if [[ $- == *i* ]]; then
    for warpfind_keymap in emacs-standard vi-insert; do
        bind -m $warpfind_keymap -x '"\ew": warpfind_insert'
        bind -m $warpfind_keymap -x '"\e[901~": warpfind_cd_and_clear'
        bind -m $warpfind_keymap -x '"\e[902~": warpfind_take_line_back'
        bind -m $warpfind_keymap '"\ej": "\e[901~\C-m\e[902~"'
    done
    unset warpfind_keymap
fi
