# shellcheck shell=bash
# Gets Restate's server for ./x. It is never run here, even for its version: see scripts/isolated.

restate_version=1.8.1
restate_cache="${XDG_CACHE_HOME:-$HOME/.cache}/argentsea/restate-$restate_version"

# Sets ARGENTSEA_RESTATE, which is where the tests look.
need_restate() {
    [[ -z ${ARGENTSEA_RESTATE:-} ]] || return 0
    [[ -x $restate_cache/bin/restate-server ]] || unpack_restate
    export ARGENTSEA_RESTATE=$restate_cache/bin/restate-server
}

# Takes the platform's package, since the one that wraps it reports each install.
unpack_restate() (
    [[ $(uname -sm) == "Linux x86_64" ]] && have npm ||
        fail "set ARGENTSEA_RESTATE to the path of restate-server $restate_version, or install npm on x86-64 Linux"
    echo "x: installing Restate $restate_version" >&2
    mkdir -p "$(dirname "$restate_cache")"
    work=$(mktemp -d "$restate_cache.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    archive=$(npm pack --silent --ignore-scripts "@restatedev/restate-server-linux-x64@$restate_version")
    sha256sum --check --quiet <<<"efe1e2f53dd4ecb52ec72d14a4bcd8af01518639eb4c94fdd48de4e1649e61ab  $archive"
    tar --extract --file "$archive"
    chmod +x package/bin/restate-server
    rm -rf "$restate_cache"
    mv package "$restate_cache"
)
