# shellcheck shell=bash
# Finds PgBouncer for ./x, and installs it if it is missing. It uses the functions of postgres.sh.

pgbouncer_cache="${XDG_CACHE_HOME:-$HOME/.cache}/argentsea/pgbouncer"

# Sets ARGENTSEA_PGBOUNCER, which is where the conformance suite looks first.
need_pgbouncer() {
    if [[ -n ${ARGENTSEA_PGBOUNCER:-} ]] || find_pgbouncer; then
        return
    fi
    echo "x: installing PgBouncer" >&2
    install_pgbouncer
    find_pgbouncer || fail "PgBouncer is still missing: install it, or set ARGENTSEA_PGBOUNCER to its path"
}

find_pgbouncer() {
    local program
    for program in "$(command -v pgbouncer)" {,"$pgbouncer_cache"}/usr/sbin/pgbouncer; do
        [[ -x $program ]] || continue
        if [[ $program == "$pgbouncer_cache"/* ]]; then
            use_unpacked_libraries "$pgbouncer_cache"
        fi
        export ARGENTSEA_PGBOUNCER="$program"
        return
    done
    return 1
}

install_pgbouncer() {
    if have brew && ((EUID != 0)); then
        brew install pgbouncer
    elif have apt-get; then
        # Unpacked even by root: installing the package would also start a service.
        unpack_debian "$pgbouncer_cache" debian_pgbouncer_packages
    elif have dnf && can_be_root; then
        as_root dnf install --assumeyes pgbouncer
    fi
}

debian_pgbouncer_packages() {
    echo pgbouncer
}
