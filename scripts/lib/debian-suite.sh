# shellcheck shell=bash
# Packages of another Debian suite, such as trixie or sid, unpacked into the cache. Nothing is installed, and root is
# not needed. Source setup.sh first. The functions that print a directory fail with a message: use `dir=$(...) || exit`.

suites_cache=$(cache_directory)/debian

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands it.
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' 2>/dev/null | sed -n 1p | grep .
}

# suite_apt SUITE ARGUMENT...: apt-get, as on a machine that has this suite and no package installed.
suite_apt() {
    local state=$suites_cache/$1/apt
    apt-get ${suite_architecture:+-o "APT::Architecture=$suite_architecture" -o "APT::Architectures=$suite_architecture"} \
        -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state/cache" \
        -o Dir::Cache::pkgcache=pkgcache.bin -o Dir::Cache::srcpkgcache=srcpkgcache.bin \
        -o "APT::Default-Release=$1" -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none \
        -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false -o Acquire::Retries=3 "${@:2}"
}

# for_architecture NAME COMMAND...: the command gets the packages of another processor, such as arm64.
for_architecture() {
    suite_architecture=$1 suites_cache=$suites_cache/$1 "${@:2}"
}

# update_suite SUITE TYPE: fetches its list of packages (deb) or of sources (deb-src).
update_suite() {
    local suite=$1 state=$suites_cache/$1/apt mirror name names=("$1")
    mirror=$(debian_mirror) || die "fetching from Debian $suite needs apt, with a Debian mirror and its package lists"
    # experimental has only what differs from sid.
    [[ $suite != experimental ]] || names+=(sid)
    mkdir -p "$state"/{lists,cache/archives}/partial
    : >"$state/status"
    for name in "${names[@]}"; do
        echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $name main"
    done >"$state/sources.list"
    suite_apt "$suite" update -qq --error-on=any --no-list-cleanup -o APT::Default-Release= >&2 ||
        die "could not read the package lists of Debian $suite"
}

# suite_cached SUITE FILL ARGUMENT...: prints a directory in which `FILL SUITE ARGUMENT...` has succeeded once.
suite_cached() (
    local suite=$1 directory
    directory=$suites_cache/$suite/$(cksum <<<"${*:2}" | cut -d ' ' -f 1)
    mkdir -p "$suites_cache/$suite" || exit
    if [[ ! -e $directory/.complete ]]; then
        exec 9>"$suites_cache/$suite/lock"
        flock 9 || exit
    fi
    if [[ ! -e $directory/.complete ]]; then
        say "Unpacking from Debian $suite into $directory: ${*:3}"
        rm -rf "$directory"
        (mkdir "$directory" && cd "$directory" && "$2" "$suite" "${@:3}" >&2 && touch .complete) ||
            die "could not fetch from Debian $suite: ${*:3}"
    fi
    echo "$directory"
)

extract_packages() {
    local file
    suite_apt "$1" download -qq "${@:2}" || return
    for file in *.deb; do
        dpkg-deb --extract "$file" . && rm "$file" || return
    done
}

fill_with_packages() {
    update_suite "$1" deb
    extract_packages "$@"
}

fill_with_dependencies() {
    local plan packages
    update_suite "$1" deb
    plan=$(suite_apt "$1" install --simulate --no-install-recommends "${@:3}") || { echo "$plan"; return 1; }
    mapfile -t packages < <(awk -v wanted="$2" '$1 == "Inst" && $2 ~ wanted { print $2 "=" substr($3, 2) }' <<<"$plan")
    extract_packages "$1" "${packages[@]}"
}

fill_with_source() {
    update_suite "$1" deb-src
    suite_apt "$1" source -qq --download-only --only-source "$2" && dpkg-source --no-copy --extract ./*.dsc source
}

# unpack_packages SUITE PACKAGE...: prints a directory that has these packages' files, as in DIRECTORY/usr/bin.
unpack_packages() {
    suite_cached "$1" fill_with_packages "${@:2}"
}

# unpack_with_dependencies SUITE PATTERN PACKAGE...: the same for the packages and all that they depend on,
# as far as their names match the regular expression.
unpack_with_dependencies() {
    suite_cached "$1" fill_with_dependencies "${@:2}"
}

# unpack_source SUITE SOURCE_PACKAGE: prints a directory that has the source, with Debian's patches. Needs dpkg-dev.
unpack_source() {
    local directory
    directory=$(suite_cached "$1" fill_with_source "$2") && echo "$directory/source"
}
