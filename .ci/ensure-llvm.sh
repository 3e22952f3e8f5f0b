#!/usr/bin/env bash
# Makes sure that the machine has the LLVM that a make target needs, and installs one if not.
#
#   ensure-llvm.sh run     any llc with the AMDGPU target
#   ensure-llvm.sh bench   such an llc of version 19 or later, and FileCheck
#   ensure-llvm.sh test    that, its clang, python3, and a second version with its FileCheck to compare it with
#
# Written for bash 3.2, which macOS ships.
set -euo pipefail

# The oldest version that mirdbg reads.
oldest_second=14

goal=${1:-}
case $goal in
run) oldest=0 need="an llc with the AMDGPU target" ;;
bench | test) oldest=19 need="llc $oldest or later with the AMDGPU target, and FileCheck" ;;
*)
    echo "usage: $0 run|bench|test" >&2
    exit 2
    ;;
esac

have() { command -v "$1" >/dev/null; }

announce() {
    echo "+ $*" >&2
    "$@"
}

give_up() {
    cat >&2 <<END
error: $1
\`make $goal\` needs $need.
Install LLVM (Debian, Ubuntu: llvm-NN and llvm-NN-tools; Homebrew, Fedora, Arch: llvm),
or set LLC to the llc of your own build.
END
    exit 1
}

# Every llc of this machine, one to a line.
installed() {
    compgen -c llc | grep -E '^llc(-[0-9]+)?$' || true
    # Homebrew keeps its LLVM off PATH.
    if have brew; then compgen -G "$(brew --prefix)/opt/llvm*/bin/llc" || true; fi
}

# Every llc that mirdbg could pick.
candidates() {
    if [[ -n ${LLC:-} ]]; then echo "$LLC"; else installed; fi
}

# Prints the major version of an llc, if it has the AMDGPU target and, where the goal needs that, FileCheck.
usable_version() {
    local llc about major=0
    llc=$(command -v "$1") || return 1
    about=$("$llc" --version 2>/dev/null </dev/null) || return 1
    [[ $about == *amdgcn* ]] || return 1
    if [[ $about =~ LLVM\ version\ ([0-9]+) ]]; then major=${BASH_REMATCH[1]}; fi
    if [[ $goal != run ]]; then
        llc=$(realpath "$llc" 2>/dev/null || echo "$llc")
        [[ -x ${llc%/*}/FileCheck || -x ${llc%/*}/../libexec/llvm/FileCheck ]] || have "FileCheck-$major" || return 1
    fi
    echo "$major"
}

# Reads llcs, and prints the versions of those that are usable and no older than $1, the newest last.
usable_versions() {
    local llc major
    while IFS= read -r llc; do
        if major=$(usable_version "$llc") && ((major >= $1)); then echo "$major"; fi
    done | sort -n -u
}

# The version that the goal will use, or nothing.
main_version() { candidates | usable_versions "$oldest" | tail -n 1; }

# The other versions that the tests can compare it with.
second_versions() { installed | usable_versions "$oldest_second" | grep -v -x "$(main_version)" || true; }

apt_get() {
    if ((EUID == 0)); then
        announce env DEBIAN_FRONTEND=noninteractive apt-get "$@"
    elif have sudo; then
        announce sudo env DEBIAN_FRONTEND=noninteractive apt-get "$@"
    else
        give_up "installing with apt-get needs root, and there is no sudo."
    fi
}

# One broken source fails the update, though the others may well have LLVM.
update_apt() {
    apt_get update || echo "warning: apt-get update failed; going on with the package lists at hand." >&2
}

# The versions that apt-get offers, the newest last.
apt_versions() { apt-cache pkgnames llvm- | sed -n 's/^llvm-\([0-9][0-9]*\)$/\1/p' | sort -n; }

install_with_apt() {
    apt_get install -y --no-install-recommends "llvm-$1" "llvm-$1-tools" || give_up "apt-get failed."
}

install_main() {
    local newest
    if have apt-get; then
        update_apt
        newest=$(apt_versions | tail -n 1)
        [[ -n $newest ]] || give_up "apt-get offers no LLVM."
        ((newest >= oldest)) || give_up "the newest LLVM that apt-get offers is $newest."
        install_with_apt "$newest"
    elif have brew; then
        announce brew install llvm || give_up "Homebrew failed."
    else
        give_up "there is neither apt-get nor Homebrew to install it with."
    fi
}

# Installs the oldest version on offer, since its dumps differ most from those of the main one.
install_second() {
    local main version
    main=$(main_version)
    if have apt-get; then
        update_apt
        for version in $(apt_versions); do
            if ((version >= oldest_second && version != main)); then
                install_with_apt "$version"
                return
            fi
        done
        give_up "apt-get offers no second version."
    elif have brew; then
        for version in $(seq "$oldest_second" "$((main - 1))"); do
            if announce brew install "llvm@$version"; then return; fi
        done
        give_up "Homebrew offers no second version."
    else
        give_up "there is neither apt-get nor Homebrew to install it with."
    fi
}

if [[ -z $(main_version) ]]; then
    # $LLC wins over anything that could be installed.
    [[ -z ${LLC:-} ]] || give_up "LLC is set to $LLC, which does not meet the need below."
    echo "\`make $goal\` needs $need, and found none." >&2
    install_main
    [[ -n $(main_version) ]] || give_up "LLVM was installed, but no suitable llc is on PATH."
fi

if [[ $goal == test && -z $(second_versions) ]]; then
    need="a second version of llc, $oldest_second or later, with the AMDGPU target and FileCheck"
    echo "\`make $goal\` needs $need, and found none." >&2
    install_second
    [[ -n $(second_versions) ]] || give_up "LLVM was installed, but no second llc is on PATH."
fi

has_clang() {
    local llc
    if have "clang-$1"; then return; fi
    while IFS= read -r llc; do
        if [[ $(usable_version "$llc") == "$1" && -x $(dirname "$(realpath "$(command -v "$llc")")")/clang ]]; then return; fi
    done < <(candidates)
    return 1
}

# Takes its Debian package. Homebrew's LLVM has its clang, and macOS has python3.
install_for_tests() {
    need=$1
    echo "\`make $goal\` needs $need, and found none." >&2
    have apt-get || give_up "there is no apt-get to install $need with."
    update_apt
    apt_get install -y --no-install-recommends "$need" || give_up "apt-get failed."
}

if [[ $goal == test ]]; then
    version=$(main_version)
    has_clang "$version" || install_for_tests "clang-$version"
    have python3 || install_for_tests python3
fi
