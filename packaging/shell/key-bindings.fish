# Alt-W opens warpfind's browser, and inserts the picked paths at the cursor. Alt-J changes to a picked folder.
# Source this from config.fish.

function warpfind_insert --description 'Insert paths picked in warpfind'
    for path in (command warpfind browse --pick -0 </dev/tty | string split0)
        commandline --insert -- (string escape -- $path)' '
    end
    commandline --function repaint
end

function warpfind_cd --description 'Change to a folder picked in warpfind'
    set -l picked (command warpfind browse --pick -0 type:dir </dev/tty | string split0)
    if test -d "$picked[1]"
        cd $picked[1]
    else if set -q picked[1]
        cd (string split --right --max 1 / $picked[1])[1]/
    end
    commandline --function repaint
end

if status is-interactive
    bind \ew warpfind_insert
    bind --mode insert \ew warpfind_insert
    bind \ej warpfind_cd
    bind --mode insert \ej warpfind_cd
end
