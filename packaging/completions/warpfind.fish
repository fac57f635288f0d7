# Completion of warpfind. wf.fish lends it to wf.

# Whether the command on the line is one of the arguments; with none, whether there is no command yet.
function __warpfind_is
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -e words[1]
    if test "$words[1]" = --store
        set -e words[1..2]
    else if string match -q -- '--store=*' "$words[1]"
        set -e words[1]
    end
    if set -q argv[1]
        contains -- "$words[1]" $argv
    else
        not set -q words[1]
    end
end

function __warpfind_sort_keys
    set -l head (commandline --current-token | string replace -r -- '^--sort=|^-s' '' | string replace -r '[^,]*$' '')
    printf '%s\n' "$head"{,-}{path,name,ext,size,allocated,entries,modified,changed,created,accessed,rank,best}
end

function __warpfind_terms
    set -l term (commandline --current-token)
    set -l head (string replace -r -- '[^:,]*$' '' "$term")
    switch "$term"
        case 'in:*' 'parent:*'
            set -l parts (string split -m 1 : -- $term)
            printf '%s\n' $parts[1]:(__fish_complete_directories $parts[2] '')
        case 'kind:*'
            printf '%s\n' $head{image,video,audio,doc,archive,code}
        case 'type:*'
            printf '%s\n' $head{file,dir,link,fifo,socket,block,char}
        case 'is:*'
            printf '%s\n' $head{empty,exec,hidden,ignored,clutter,broken,member,offline}
        case 'modified:*' 'changed:*' 'created:*' 'accessed:*' 'dm:*' 'dc:*'
            printf '%s\n' $head{today,yesterday,thisweek,lastweek,thismonth,lastmonth,thisyear,lastyear}
        case 'user:*'
            printf '%s\n' $head(__fish_complete_users)
        case 'group:*'
            printf '%s\n' $head(__fish_complete_groups)
        case '/*' '~*' './*' '../*'
            __fish_complete_path $term
        case '*'
            printf '%s\t%s\n' re: 'a PCRE2 pattern' glob: 'a glob' exact: 'the whole name' \
                fuzzy: 'a word, give or take typos' path: 'the next term, on the full path' \
                case: 'the next term, on exact bytes' ext: extensions kind: 'a kind of file' \
                type: 'file, dir, link and so on' in: 'beneath a folder' parent: 'directly in a folder' \
                size: 'a size or a range' modified: 'a date or an age' changed: 'a date or an age' \
                created: 'a date or an age' user: 'the owner' group: 'the group' perm: 'permission bits' \
                abbr: 'letters in this order' startwith: 'the start of the name' endwith: 'the end of the name' \
                target: 'the next term, on the target of a link' saved: 'a saved search' \
                accessed: 'a date or an age' allocated: 'the space taken' links: 'the number of hard links' \
                entries: 'the number of entries beneath a folder' inode: 'the number of the inode' \
                inlist: 'the paths that a file lists' \
                samefile: 'the hard links to a file' newer: 'modified later than a file' \
                depth: 'levels below the root' is: 'empty, hidden and so on' content: 'text in the file' \
                text: 'words of a document'
    end
end

# Adds a completion for the commands in the first argument.
function __warpfind_add
    complete -c warpfind -n "__warpfind_is $argv[1]" $argv[2..]
end

complete -c warpfind -f
complete -c warpfind -l store -xa '(__fish_complete_directories)' -d 'the folder of snapshots'
complete -c warpfind -s h -l help -d 'show help'
__warpfind_add '' -l version -d 'print the version'
__warpfind_add '' -a setup -d 'index the home folder and keep it current'
__warpfind_add '' -a index -d 'snapshot folders'
__warpfind_add '' -a query -d 'print the files that match'
__warpfind_add '' -a browse -d 'search as you type'
__warpfind_add '' -a status -d 'show the roots, the server and the GPU'
__warpfind_add '' -a refresh -d 'snapshot the roots again'
__warpfind_add '' -a schedule -d 'refresh from cron'
__warpfind_add '' -a watch -d 'keep the roots current'
__warpfind_add '' -a serve -d 'keep the snapshots on the GPU'
__warpfind_add '' -a import -d 'make a snapshot of a list'
__warpfind_add '' -a forget -d 'drop a root or an import'
__warpfind_add '' -a verify -d 'check every snapshot'
__warpfind_add '' -a cat -d 'print a file or a member'
__warpfind_add '' -a diff -d 'show what changed'
__warpfind_add '' -a dupes -d 'find files with the same contents'
__warpfind_add '' -a locate -d 'search as plocate does'

__warpfind_add 'query browse diff dupes' -a '(__warpfind_terms)'
__warpfind_add 'index refresh forget' -a '(__fish_complete_directories)'
__warpfind_add 'import cat' -F
__warpfind_add schedule -a 'hourly daily off'

set -l searching 'query browse status serve dupes locate'
__warpfind_add $searching -l engine -xa 'auto cpu gpu' -d 'where to search'
__warpfind_add $searching -l transfer -xa 'pinned unified' -d 'how snapshots reach the GPU'
__warpfind_add $searching -l gpu-memory -x -d 'the most GPU memory to take'
__warpfind_add 'query browse diff dupes' -s F -l fixed -d 'take each argument as plain text'
__warpfind_add 'query browse diff dupes' -s p -l match-path -d 'let each plain word match anywhere in the path'
__warpfind_add 'query browse' -s s -l sort -xa '(__warpfind_sort_keys)' -d 'the order'
__warpfind_add 'query diff dupes locate' -s n -l limit -x -d 'print at most this many'
__warpfind_add 'query diff dupes locate' -s c -l count -d 'print only the number'
__warpfind_add 'query browse diff dupes locate' -s 0 -l null -d 'end each path with a NUL'
__warpfind_add 'query dupes' -s l -l long -d 'show mode, owner, size and time'
__warpfind_add 'query locate' -s e -l existing -d 'only what still exists'
__warpfind_add 'query status diff dupes' -l json -d 'print JSON'
__warpfind_add 'query diff' -l color -xa 'auto always never' -d 'when to colour'
__warpfind_add 'index refresh dupes' -s q -l quiet -d 'print no progress and no summary'
__warpfind_add cat -l text -d 'print the words of a document'
__warpfind_add 'index cat' -l archive-charset -x -d 'the charset of member names'

__warpfind_add index -l exclude -x -d 'leave out a name or a path'
__warpfind_add index -l no-exclude -d 'clear the remembered excludes'
__warpfind_add index -l exclude-caches -d 'skip folders with a CACHEDIR.TAG'
__warpfind_add index -l no-exclude-caches -d 'enter them again'
__warpfind_add index -l text -d 'store the text of documents'
__warpfind_add index -l no-text -d 'remove it'
__warpfind_add index -l archives -d 'list the members of archives'
__warpfind_add index -l shared -d 'record who may see what'
__warpfind_add index -l no-shared -d 'stop sharing it'
__warpfind_add index -l no-archives -d 'stop listing them'
__warpfind_add index -s x -l one-file-system -d 'make no roots of the disks below'
__warpfind_add index -l no-one-file-system -d 'make roots of them again'
__warpfind_add index -l moved-from -xa '(__fish_complete_directories)' -d 'the root that has moved here'
__warpfind_add index -l jobs -x -d 'requests in flight'
__warpfind_add index -l max-rate -x -d 'the most requests a second'
__warpfind_add 'index refresh' -l resume -d 'go on with an interrupted crawl'
__warpfind_add 'index refresh import' -l memory -x -d 'the most that the build may take'
__warpfind_add 'index refresh import' -l scratch -xa '(__fish_complete_directories)' -d 'where the rest goes'
__warpfind_add index -l keep -x -d 'days of history for diff'

__warpfind_add query -l offset -x -d 'skip this many'
__warpfind_add 'query diff' -l csv -d 'print CSV'
__warpfind_add query -l efu -d "print Everything's file list"
__warpfind_add query -l lines -d 'print the matching lines'
__warpfind_add 'query browse diff' -l group-by -xa '(__fish_append , ext type user group year folder size age idle)' -d 'count and bytes for each group'
__warpfind_add 'query diff' -l total -d 'one total of all matches'
__warpfind_add 'query diff' -l usage -d 'count the space taken, and hard links once'
__warpfind_add 'query diff' -l group-sort -xa 'bytes count label' -d 'the order of groups'
__warpfind_add query -l fields -xa '(__fish_append , path name type size allocated modified changed created accessed mode uid gid user group entries links inode member offline host path_base64)' -d 'what to print'
__warpfind_add query -l recheck -d 'only what still matches on the disk'
__warpfind_add query -l at -xa yesterday -d 'search earlier snapshots'
__warpfind_add query -l explain -d 'print the plan'
__warpfind_add query -l stats -d 'add a line of figures'

__warpfind_add browse -l pick -d 'Enter prints the chosen paths'
__warpfind_add browse -l view -xa 'files changes duplicates usage' -d 'the first view'
__warpfind_add browse -l preview -xa 'auto yes no' -d 'show the preview'
__warpfind_add browse -l mouse -xa 'yes no' -d 'take the mouse'
__warpfind_add browse -l history -xa 'yes no' -d 'remember queries'
__warpfind_add browse -l opener -xa '(__fish_complete_command)' -d 'what opens files'
__warpfind_add browse -l editor -xa '(__fish_complete_command)' -d 'what edits files'
__warpfind_add browse -l pager -xa '(__fish_complete_command)' -d 'what pages files'
__warpfind_add browse -l previewer -xa '(__fish_complete_command)' -d 'what prints a preview'
__warpfind_add browse -l auto-refresh -xa 'yes no' -d 'refresh old snapshots'
__warpfind_add browse -l keys -d 'print the keys'

__warpfind_add setup -s n -l dry-run -d 'only say what would be done'
__warpfind_add setup -l undo -d 'remove the service or the cron line'

__warpfind_add status -s a -l all -d 'list all that was skipped'
__warpfind_add status -l check -x -d 'exit 1 if a root is older'
__warpfind_add refresh -l restore -d 'go back to a sound snapshot'
__warpfind_add schedule -l at -x -d 'the time of day'
__warpfind_add schedule -l print -d 'only show the line'
__warpfind_add serve -l watch -d 'also keep the roots current'
__warpfind_add serve -l share -rF -d 'answer every local user'
__warpfind_add serve -l user-connections -x -d 'the most for one user'
__warpfind_add serve -l user-memory -x -d 'the most for one user'
__warpfind_add serve -l query-seconds -x -d 'the longest request'
__warpfind_add serve -l stdio -d 'answer on standard output'
__warpfind_add 'query browse locate' -l connect -rF -d 'ask this shared server'
__warpfind_add 'query browse locate' -l system -d 'ask the shared server of this machine'
__warpfind_add 'query browse locate' -l host -xa '(__fish_print_hostnames)' -d 'ask these hosts'

__warpfind_add watch -l method -xa 'auto inotify' -d 'how to learn of changes'
__warpfind_add watch -l max-watches -x -d 'the most inotify watches'
__warpfind_add watch -l fold-at -x -d 'changes to gather before a fold'
__warpfind_add watch -l no-audit -d 'do not reread a root after changes'

__warpfind_add import -l as -x -d 'the name of the import'
__warpfind_add import -l base -xa '(__fish_complete_directories)' -d 'where relative paths start'
__warpfind_add import -l format -xa 'auto lines null csv ncdu dwalk gpfs s3' -d 'the form of the list'
__warpfind_add import -l encoding -x -d 'its encoding'
__warpfind_add import -l columns -x -d 'the columns of a table with no header'
__warpfind_add import -s 0 -l null -d 'a NUL ends each row'
__warpfind_add import -l escape -xa 'backslash percent' -d 'how a GPFS list is escaped'
__warpfind_add import -l keep -x -d 'days of earlier imports'
__warpfind_add import -l date-order -xa 'dmy mdy' -d 'how to read 03/04/2026'

__warpfind_add diff -l since -xa 'today yesterday' -d 'a date or an age'
__warpfind_add diff -l metadata -d 'also changes of owner, group and mode'
__warpfind_add diff -l by-folder -d 'rank folders by growth'

__warpfind_add locate -s b -l basename -d 'match the name alone'
__warpfind_add locate -s w -l wholename -d 'match the whole path'
__warpfind_add locate -s i -l ignore-case -d 'ignore case'
__warpfind_add locate -s r -l regexp -d 'basic regular expressions'
__warpfind_add locate -l regex -d 'extended regular expressions'
__warpfind_add locate -s l -x -d 'print at most this many'
__warpfind_add locate -s N -l literal -d 'never quote a path'
__warpfind_add locate -s d -l database -xa '(__fish_complete_directories)' -d 'search this store'
__warpfind_add locate -s A -l all -d ignored

functions --erase __warpfind_add
