#!/usr/bin/env bash
# The project's commands. Each does its own set-up. To add one, write a function named
# command_<name> with a "##" line above it, which is its help.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

fail() {
    printf 'x: %s\n' "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# shellcheck source=scripts/postgres.sh
source scripts/postgres.sh
# shellcheck source=scripts/pgbouncer.sh
source scripts/pgbouncer.sh
# shellcheck source=scripts/restate.sh
source scripts/restate.sh
# shellcheck source=scripts/builtins.sh
source scripts/builtins.sh

need_cargo() {
    have cargo || PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
    have cargo || fail "Rust is missing: install it from https://rustup.rs"
}

## Run the main workspace's tests and doctests: [--postgres VERSION] [arguments of cargo test].
command_test() {
    if [[ ${1:-} == --postgres ]]; then
        need_postgres_version "${2:-}"
        shift 2
    fi
    need_cargo
    need_postgres
    need_pgbouncer
    cargo test --workspace --all-features "$@"
}

## Run the tests that go through a pooler again, with a PgBouncer that tracks named statements.
command_poolers() {
    need_cargo
    need_postgres
    need_new_pgbouncer
    cargo test --workspace --all-features --test postgres --test sessions --test suite -- \
        --include-ignored named_statements:: pooler::two_processes ::pooled deaths::
}

## Run the subscribers example on a throwaway PostgreSQL.
command_demo() {
    need_cargo
    need_postgres
    cargo run -p subscribers "$@"
}

## Run the shop example on a throwaway PostgreSQL: [PORT (3000) [CONFIG of a running one]].
command_shop() {
    need_cargo
    need_postgres
    cargo run -p shop -- "$@"
}

## Measure throughput and memory at 10, 100 and 1,000 tenants, or at the counts given.
command_tenants() {
    need_cargo
    need_postgres
    cargo run --release -p conformance --example tenants -- "$@"
}

## Compare loads and writes with other Rust clients: [--quick] [WORKLOAD...], or --help.
command_bench() {
    need_cargo
    need_postgres
    need_pgbouncer
    # The crowd keeps a connection to PgBouncer for each of 1,000 tenants.
    [[ $(ulimit -n) == unlimited ]] || (($(ulimit -n) >= 8192)) || ulimit -n 8192
    cd benches
    cargo run --release -- "$@"
}

## Measure how journals share writes, replay and compact.
command_journal() {
    need_cargo
    need_postgres
    cargo run --release -p argentsea --features testing --example journal_speed
}

## Measure an idle silo's requests and jobs' lateness: [TENANTS (1000) [JOBS (100000) [SECONDS (60)]]].
command_jobs() {
    need_cargo
    need_postgres
    cargo run --release -p conformance --example jobs -- "$@"
}

## Measure an embedded silo's calls and memory: [SECONDS A ROUND (1.5) [GRAINS (10000000)]].
command_silo() {
    need_cargo
    need_postgres
    cargo run --release -p conformance --example silo_speed -- "$@"
}

## Build the library with the sets of features that users would choose.
command_features() {
    need_cargo
    local features
    for features in "" postgres postgres,journal,tls,uuid,rust_decimal,serde_json,jiff sqlserver,cluster,migrate,chrono,serde,time; do
        cargo clippy -p argentsea --no-default-features --features "$features" -- -D warnings
    done
    local packages
    packages=$(cargo tree -p argentsea --no-default-features --features postgres \
        --edges normal,build --prefix none | cut -d ' ' -f 1,2 | sort -u)
    echo "Calls alone take $(wc -l <<<"$packages") packages."
    (($(wc -l <<<"$packages") <= 105)) || fail "that is more than 105"
    ! grep -E '^(cc|rustls) ' <<<"$packages" || fail "calls alone must need no C compiler and no TLS"
}

## Build the API documentation, with warnings denied.
command_doc() {
    need_cargo
    RUSTDOCFLAGS="-D warnings" cargo doc --no-deps --all-features \
        -p argentsea -p argentsea-catalog -p argentsea-derive -p argentsea-schema -p argentsea-silo -p argentsea-sql "$@"
}

## Pass the shipped and generated T-SQL, or the files named, through Microsoft's parser.
command_tsql() {
    (($# > 0)) || need_cargo
    tools/tsql/run "$@"
}

## List PostgreSQL's functions anew: URLs of the oldest server, and of the newest with PostGIS and pgvector.
command_builtins() {
    (($# == 2)) || fail "give the URLs of two servers on which you may create a database"
    write_builtins "$@"
}

## Migrate 200 tenants and move one under load, through kill -9. Or time a move: --pause MEGABYTES.
command_fleet() {
    need_cargo
    need_postgres
    local test=(cargo test --workspace --all-features --test fleet -- --nocapture --test-threads 1)
    if [[ ${1:-} == --pause ]]; then
        ARGENTSEA_TEST_MEGABYTES=${2:-10} "${test[@]}" moving::load
    else
        ARGENTSEA_TEST_TENANTS=${1:-200} ARGENTSEA_TEST_MOVES=16 "${test[@]}" scale moving::load
    fi
}

## Take three silos on Restate through crashes and outages, and audit them: [--release] [--short | --speed].
command_cluster() {
    local argument build=(--workspace --all-features) tests=(--skip speed::)
    for argument; do
        case $argument in
            --release) build=(--release -p silo) ;;
            --short) export CLUSTER_SHORT=1 ;;
            --speed) tests=(speed::) ;;
            *::*) tests=("$argument") ;;
            *) fail "'$argument' is not --release, --short, --speed or a test such as calls::" ;;
        esac
    done
    scripts/isolated true
    need_cargo
    need_postgres
    need_restate
    # Cargo builds with the network, and then runs the tests without it.
    cargo --config "target.'cfg(all())'.runner = ['$PWD/scripts/isolated']" test "${build[@]}" \
        --test cluster -- --ignored --nocapture --test-threads 1 "${tests[@]}"
}

## Soak PostgreSQL in faults: [OPERATIONS (100000) [FAULTS (1000) [SEED (any)]]].
command_faults() {
    need_cargo
    need_postgres
    FAULTS_OPERATIONS=${1:-100000} FAULTS_COUNT=${2:-1000} FAULTS_SEED=${3:-$RANDOM} \
        cargo test --workspace --all-features --test faults -- --nocapture
}

## Follow the README in a fresh crate, from a git URL and from packages.
command_install-check() {
    need_cargo
    need_postgres
    cargo test --workspace --all-features --test install -- --ignored --test-threads 1 "$@"
}

## List the commands.
command_help() {
    echo "Usage: ./x COMMAND [ARGUMENT...]"
    awk '/^## / { help = substr($0, 4) }
         /^command_/ { gsub(/^command_|\(.*/, ""); printf "  %-14s %s\n", $0, help }' x
}

case "${1:-help}" in
    help | -h | --help) command_help ;;
    *)
        if ! declare -F "command_$1" >/dev/null; then
            command_help >&2
            fail "there is no command '$1'"
        fi
        "command_$1" "${@:2}"
        ;;
esac
