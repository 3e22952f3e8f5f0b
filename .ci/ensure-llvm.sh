#!/usr/bin/env bash
# Makes sure that the machine has the LLVM that a make target needs, and installs one if not.
#
#   ensure-llvm.sh run     any llc with the AMDGPU target
#   ensure-llvm.sh test    such an llc of version 19 or later, and FileCheck
#
# Written for bash 3.2, which macOS ships.
set -euo pipefail

goal=${1:-}
case $goal in
run) oldest=0 need="an llc with the AMDGPU target" ;;
test) oldest=19 need="llc $oldest or later with the AMDGPU target, and FileCheck" ;;
*)
    echo "usage: $0 run|test" >&2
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

# Every llc that mirdbg could pick, one to a line.
candidates() {
    if [[ -n ${LLC:-} ]]; then
        echo "$LLC"
        return
    fi
    compgen -c llc | grep -E '^llc(-[0-9]+)?$' || true
    # Homebrew keeps its LLVM off PATH.
    if have brew; then echo "$(brew --prefix)/opt/llvm/bin/llc"; fi
}

suits() {
    local llc about major
    llc=$(command -v "$1") || return 1
    about=$("$llc" --version 2>/dev/null </dev/null) || return 1
    [[ $about == *amdgcn* ]] || return 1
    [[ $goal == test ]] || return 0
    [[ $about =~ LLVM\ version\ ([0-9]+) ]] || return 1
    major=${BASH_REMATCH[1]}
    ((major >= oldest)) && { [[ -x ${llc%/*}/FileCheck ]] || have "FileCheck-$major" || have FileCheck; }
}

satisfied() {
    local llc
    while IFS= read -r llc; do
        if suits "$llc"; then return 0; fi
    done < <(candidates)
    return 1
}

apt_get() {
    if ((EUID == 0)); then
        announce env DEBIAN_FRONTEND=noninteractive apt-get "$@"
    elif have sudo; then
        announce sudo env DEBIAN_FRONTEND=noninteractive apt-get "$@"
    else
        give_up "installing with apt-get needs root, and there is no sudo."
    fi
}

install_with_apt() {
    local newest
    # One broken source fails the update, though the others may well have LLVM.
    apt_get update || echo "warning: apt-get update failed; going on with the package lists at hand." >&2
    newest=$(apt-cache pkgnames llvm- | sed -n 's/^llvm-\([0-9][0-9]*\)$/\1/p' | sort -n | tail -n 1)
    [[ -n $newest ]] || give_up "apt-get offers no LLVM."
    ((newest >= oldest)) || give_up "the newest LLVM that apt-get offers is $newest."
    apt_get install -y --no-install-recommends "llvm-$newest" "llvm-$newest-tools" || give_up "apt-get failed."
}

if satisfied; then exit 0; fi
# $LLC wins over anything that could be installed.
[[ -z ${LLC:-} ]] || give_up "LLC is set to $LLC, which does not meet the need below."

echo "\`make $goal\` needs $need, and found none." >&2
if have apt-get; then
    install_with_apt
elif have brew; then
    announce brew install llvm || give_up "Homebrew failed."
else
    give_up "there is neither apt-get nor Homebrew to install it with."
fi
satisfied || give_up "LLVM was installed, but no suitable llc is on PATH."
