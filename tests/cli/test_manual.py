"""--help, the man page, the completions, the key bindings and the recipes, against the program's own tables."""

import gzip
import os
import re
import shutil
import subprocess
import time

import pytest
from on_terminal import Shell


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def script(box, *command):
    result = subprocess.run(command, env=box.env, cwd=box.tree, stdin=subprocess.DEVNULL, capture_output=True)
    assert result.returncode == 0, result
    return result.stdout.decode()


@pytest.fixture
def helps(box):
    """Each command's --help."""
    overview = box.run("--help").stdout.decode()
    names = re.findall(r"^  ([a-z]+)  ", overview, re.M)
    assert len(names) == len(list(box.source.glob("src/cli/command_*.c")))
    return {"": overview} | {name: box.run(name, "--help").stdout.decode() for name in names}


def options_of(help):
    """The long name, the letter and the fixed values of each option."""
    found = re.findall(r"^  +(?:(-\w), )?(--[a-z-]+)(?: ([a-z]+\|[a-z0-9|]+))?", help, re.M)
    return [(name, letter, values.split("|") if values else []) for letter, name, values in found]


def names(text, word):
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)


def test_help_explains_every_option_and_has_examples(box, helps):
    for name, help in helps.items():
        assert max(map(len, help.splitlines())) <= 80, name
        explained = re.findall(r"^  (?:-\w, |    )(--[a-z-]+)(?: \S+)?(?:  +|\n {30})\w.{3}", help, re.M)
        assert not name or explained == [option for option, _, _ in options_of(help)], name
        assert "\nExamples:\n  " in help
    assert box.run("help", "diff").stdout.decode() == box.run("diff", "-h").stdout.decode() == helps["diff"]
    assert re.fullmatch(rb"warpfind \d+\.\d+\.\d+\n", box.run("--version").stdout)
    assert script(box, "wf", "--version").encode() == box.run("-V").stdout


def test_the_man_page_names_every_command_and_option(box, helps):
    page = (box.source / "man/warpfind.1").read_text().replace("\\-", "-")
    common = page.split(".SH COMMON OPTIONS")[1].split(".SH")[0]
    sections = dict(re.findall(r"^\.SS (\w+)(.*?)(?=^\.S[SH] )", page, re.M | re.S))
    assert {"", *sections} == set(helps)
    for command, section in sections.items():
        for name, letter, values in options_of(helps[command]):
            assert all(names(section + common, word) for word in (name, letter or name)), (command, name)
            assert all(names(page, value) for value in values), (command, name)
        tagged = re.findall(r"--[a-z-]+", " ".join(re.findall(r"^\.TP\n(.*)", section, re.M)))
        assert set(tagged) <= {name for name, _, _ in options_of(helps[command])}, command


def bash_completions(box, lines):
    program = """. "$0"; for COMP_LINE; do
        COMP_POINT=${#COMP_LINE}; _warpfind "${COMP_LINE%% *}" "${COMP_LINE##*[ :=]}"; echo "${COMPREPLY[*]}"; done"""
    return script(box, "bash", "-c", program, box.source / "packaging/completions/warpfind.bash", *lines).splitlines()


def fish_completions(box, lines):
    program = """set fish_complete_path $argv[1]; for line in $argv[2..]
        echo (complete --do-complete $line | string replace -r '\\t.*' ''); end"""
    return script(box, "fish", "--no-config", "-c", program, box.source / "packaging/completions", *lines).splitlines()


def zsh_completions(box, lines):
    """Completion needs the line editor. Each match goes to a file, and none onto the line."""
    (box.home / ".zshrc").write_text(f"""
        fpath=({box.source}/packaging/completions $fpath); autoload compinit; compinit -u -D; PS1='ready '
        compadd() {{
            local -a found
            if [[ " ${{@[1,(i)(-|--)]}} " == *' -'[OAD]* ]]; then builtin compadd "$@"; return; fi
            builtin compadd -O found "$@"; print -rn -- "$found " >>~/found; (($#found))
        }}
        finish() {{ print >>~/found; BUFFER=; print -n "done $((++count))." }}
        zle -N finish; bindkey -e; bindkey '^G' finish""")
    with Shell(box, "zsh", "-d") as shell:
        shell.type("", "ready")
        for number, line in enumerate(lines, 1):
            shell.type(f"{line}\t\a", f"done {number}.")
    return (box.home / "found").read_text().splitlines()


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions_offer_every_command_option_and_value(box, helps, shell):
    need(shell)
    box.make("folder/", "file.efu")
    commands = set(helps) - {""}
    wanted = {"warpfind ": commands, "warpfind --store x sch": {"schedule"}, "warpfind schedule ": {"hourly", "off"}}
    valued = {}
    for command in commands:
        options = options_of(helps[command])
        wanted[f"warpfind {command} --"] = {"--help", *(name for name, _, _ in options)}
        valued |= {name: (f"warpfind {command} {name} ", set(values)) for name, _, values in options if values}
    wanted |= dict(valued.values())
    wanted |= {"wf --js": {"--json"}, "wf -l kin": {"kind"}, "wf is:h": {"hidden"}, "wf type:file,d": {"dir"}}
    wanted |= {"wf --sort=name,-s": {"-size"}, "wf in:f": {"folder"}, "warpfind import fi": {"file.efu"}}
    complete = {"bash": bash_completions, "zsh": zsh_completions, "fish": fish_completions}[shell]
    for (line, words), offered in zip(wanted.items(), complete(box, list(wanted)), strict=True):
        found = {re.split("[:,]", word.rstrip("/:="))[-1] for word in offered.split()}
        assert words == found if line.endswith("--") else words <= found, line


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_key_inserts_the_picked_path(box, shell):
    need(shell)
    name = "it's $a *\npicked"
    box.make(name)
    box.run("import", "-", "--as", "one", input=f"{box.tree}/{name}\0".encode())
    (box.home / "config").write_text("[browse]\nsort = -path\npreview = no\n")
    box.env["WARPFIND_CONFIG"] = str(box.home / "config")
    flags = {"bash": ["--norc"], "zsh": ["-f"], "fish": ["--no-config"]}[shell]
    with Shell(box, shell, *flags) as session:
        session.type(f"source {box.source}/packaging/shell/key-bindings.{shell}; printf 'lo%s\\n' aded\n", "loaded")
        session.type("printf '<%s>' ", "%s>")
        session.type("\x1bw", "picked")
        session.type("\r", "\x1b[?1049l")
        session.type("last > ~/got; printf 'fin%s\\n' ished\n", "finished")
    assert (box.home / "got").read_text() == f"<{box.tree}/{name}><last>"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_key_changes_to_the_picked_folder_and_keeps_the_line(box, shell):
    need(shell)
    folder = box.tree / "it's $a *\npicked"
    folder.mkdir()
    box.index()
    flags = {"bash": ["--norc"], "zsh": ["-f"], "fish": ["--no-config"]}[shell]
    with Shell(box, shell, *flags) as session:
        session.type(f"source {box.source}/packaging/shell/key-bindings.{shell}; printf 'lo%s\\n' aded\n", "loaded")
        session.type("echo kept", "kept")
        session.type("\x1bj", "picked")
        session.type("picked\r", "\x1b[?1049l")
        session.type(" > got; printf 'fin%s\\n' ished\n", "finished")
    assert (folder / "got").read_text() == "kept\n"


@pytest.fixture
def recipe(box):
    """Gives the block of code under a heading of docs/recipes.md."""
    box.make("a/old invoice.pdf", "b/letter.pdf", "a/twin.c", "small.log")
    box.make("b/twin.c", data=b"int a;\nvoid *b = malloc(1);\n")
    box.make("a/big one.log", "gone.log", data=b"x" * 2000)
    os.utime(box.tree / "gone.log", (0, 0))
    box.index()
    (box.tree / "gone.log").unlink()
    page = (box.source / "docs/recipes.md").read_text()
    blocks = dict(re.findall(r"^## (\w+)[^#]*?```\w+\n(.*?)```", page, re.M | re.S))
    assert set(blocks) == {"fzf", "xargs", "jq", "Vim", "Emacs", "SQLite", "rofi", "chafa", "Neovim"}
    return blocks.get


def test_fzf(box, recipe):
    need("fzf")
    assert script(box, "sh", "-ec", recipe("fzf")) == f"{box.tree}/a/old invoice.pdf\n"


def test_rofi(box, recipe):
    need("rofi")
    need("xvfb-run")
    programs = {
        "rofi": f'exec xvfb-run -a {shutil.which("rofi")} "$@" -filter INVOICE -dump',
        "xdg-open": 'printf "<%s>" "$@"',
    }
    for name, line in programs.items():
        (box.home / name).write_text(f"#!/bin/sh\n{line}\n")
        (box.home / name).chmod(0o755)
    box.env["PATH"] = f"{box.home}:{box.env['PATH']}"
    assert script(box, "sh", "-ec", recipe("rofi")) == f"<{box.tree}/a/old invoice.pdf>"


def test_chafa(box, recipe):
    need("chafa")
    (box.tree / "red.gif").write_bytes(b"GIF87a\1\0\1\0\x80\0\0\xff\0\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;")
    box.index()
    (box.home / "config").write_text(recipe("chafa"))
    box.env["WARPFIND_CONFIG"] = str(box.home / "config")
    with Shell(box, "env", "TERM=xterm-256color", "wf", "--pick") as browser:
        browser.type("", "small.log")
        browser.type("red.gif", "5;196m")
        browser.type("\x15b/twin.c", "malloc")


def test_neovim(box, recipe):
    need("nvim")
    (box.home / "init.lua").write_text(recipe("Neovim"))
    report = "+autocmd BufRead * call writefile([expand('%:p')], $HOME . '/got') | quitall"
    with Shell(box, "nvim", "-n", "-i", "NONE", "-u", box.home / "init.lua", report, "+Wf invoice ext:pdf") as editor:
        editor.type("", "Modified")
        editor.type("\r", "\x1b[?1049l")
    assert (box.home / "got").read_text() == f"{box.tree}/a/old invoice.pdf\n"


def test_xargs(box, recipe):
    script(box, "sh", "-ec", recipe("xargs"))
    assert [gzip.decompress(file.read_bytes()) for file in box.tree.rglob("*.gz")] == [b"x" * 2000]


def test_jq(box, recipe):
    need("jq")
    month = time.strftime("%Y-%m", time.gmtime((box.tree / "a/big one.log").stat().st_mtime))
    assert "1970-01 2000\n" in (totals := script(box, "sh", "-ec", recipe("jq"))) and f"{month} 2000\n" in totals


def test_vim(box, recipe):
    need("vim")
    (box.home / "vimrc").write_text(recipe("Vim"))
    report = "call writefile([expand('%:p'), line('.')], $HOME . '/got')"
    script(box, "vim", "-Nes", "-u", box.home / "vimrc", "+silent grep ext:c content:malloc", f"+{report}", "+qa")
    assert (box.home / "got").read_text() == f"{box.tree}/b/twin.c\n2\n"


def test_emacs(box, recipe):
    need("emacs")
    show = '(progn (locate "invoice ext:pdf") (set-buffer "*Locate*") (princ (dired-get-filename)))'
    assert script(box, "emacs", "-Q", "--batch", "--eval", recipe("Emacs"), "--eval", show) == (
        f"{box.tree}/a/old invoice.pdf"
    )


def test_sqlite(box, recipe):
    need("sqlite3")
    assert script(box, "sh", "-ec", recipe("SQLite")) == "twin.c|2\n"
