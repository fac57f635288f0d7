# shellcheck shell=sh
# Sourced by the other scripts: the Debian and Ubuntu packages that each job needs, and how to get those that are missing.
# shellcheck disable=SC2034

build_packages='gcc libc6-dev make cmake libpcre2-dev libarchive-dev libncurses-dev libutf8proc-dev libxxhash-dev
    libinih-dev libacl1-dev libcsv-dev libzstd-dev pkgconf libxml2-dev libgmime-3.0-dev libuchardet-dev libseccomp-dev
    libyajl-dev libmd-dev poppler-utils'
test_packages='libcmocka-dev python3 python3-pytest tmux libarchive-tools tzdata libopenmpi-dev openmpi-bin'
# A test that compares with one of these, or tries a recipe for it, skips where it is missing.
peer_packages='bindfs udftools genisoimage
    openssh-client openssh-server
    plocate ripgrep jdupes fzf jq sqlite3 vim emacs-nox zsh fish e2fsprogs btrfs-progs zip zstd p7zip-full
    ncdu gdu git iproute2 faketime trash-cli chafa neovim rofi xvfb xauth
    pandoc libreoffice-writer-nogui libreoffice-calc-nogui'
lint_packages='clang-format clang-tidy shellcheck mandoc python3-venv ninja-build dpkg-dev file'
bench_packages='python3 python3-venv apt-file debian-archive-keyring hyperfine time tmux plocate fzf bfs fd-find ncdu ripgrep ugrep jdupes
    e2fsprogs git libopenmpi-dev openmpi-bin codesearch linux-source-6.1'

# Each argument is a list of packages.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. If something is missing, install the equivalents of:" "$@" >&2
        return 0
    fi
    missing=
    # shellcheck disable=SC2048
    for package in $*; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing:$missing" >&2
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get -qq update >&2 || echo "Some package lists are out of date." >&2
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install $missing </dev/null >&2
}

# Configures the folder $1, and builds the other arguments' targets, or everything. It talks only if it fails.
build_quietly() {
    folder=$1
    shift
    [ -x "$folder/bin/warpfind" ] || echo "Building in $folder ..." >&2
    mkdir -p "$folder"
    if ! { cmake -S "$(dirname "$folder")" -B "$folder" && cmake --build "$folder" -j "$(nproc)" ${1:+--target} "$@"; } >"$folder/log" 2>&1; then
        cat "$folder/log" >&2
        return 2
    fi
}
