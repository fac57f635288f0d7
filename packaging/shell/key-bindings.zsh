# Alt-W opens warpfind's browser, and inserts the picked paths at the cursor. Alt-J changes to a picked folder.
# Source this from ~/.zshrc.

warpfind_insert() {
    emulate -L zsh
    local picked
    for picked in ${(0)"$(command warpfind browse --pick -0 </dev/tty)"}; do
        LBUFFER+="${(q)picked} "
    done
    zle reset-prompt
}

warpfind_cd() {
    local picked=${${(@0)"$(command warpfind browse --pick -0 type:dir </dev/tty)"}[1]} hook
    if [[ -n $picked ]]; then
        [[ -d $picked ]] || picked=${picked:h}
        cd -- "$picked"
        for hook in $precmd_functions; do $hook; done
    fi
    zle reset-prompt
}

if [[ -o interactive ]]; then
    zle -N warpfind_insert
    bindkey -M emacs '\ew' warpfind_insert
    bindkey -M viins '\ew' warpfind_insert
    zle -N warpfind_cd
    bindkey -M emacs '\ej' warpfind_cd
    bindkey -M viins '\ej' warpfind_cd
fi
