# shellcheck shell=bash
# Finds protoc, which the engine needs to build, and installs it if it is missing. It uses the
# functions of postgres.sh.

protoc_cache="${XDG_CACHE_HOME:-$HOME/.cache}/argentsea/protoc"

# Sets PROTOC, which is where the engine's build looks first.
need_protoc() {
    if [[ -n ${PROTOC:-} ]] || find_protoc; then
        return
    fi
    echo "x: installing protoc" >&2
    install_protoc
    find_protoc || fail "protoc is still missing: install it, or set PROTOC to its path"
}

find_protoc() {
    local program
    for program in "$(command -v protoc)" "$protoc_cache/usr/bin/protoc"; do
        [[ -x $program ]] || continue
        if [[ $program == "$protoc_cache"/* ]]; then
            use_unpacked_libraries "$protoc_cache"
        fi
        export PROTOC="$program"
        return
    done
    return 1
}

install_protoc() {
    if have brew && ((EUID != 0)); then
        brew install protobuf
    elif have apt-get; then
        unpack_debian "$protoc_cache" debian_protoc_packages
    elif have dnf && can_be_root; then
        as_root dnf install --assumeyes protobuf-compiler
    fi
}

debian_protoc_packages() {
    echo protobuf-compiler
}
