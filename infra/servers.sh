#!/bin/sh
# Installs PostgreSQL, Redis, MinIO, Docker Compose and jq from conda-forge into .venv/servers. It needs no root,
# and starts nothing. Without a conda tool, `make stack` uses the ones on your PATH.
set -eu
[ -e .venv/servers/installed ] && exit

for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
        echo "Installing the servers into .venv/servers"
        rm -rf .venv/servers
        "$tool" create --yes --quiet --prefix "$PWD/.venv/servers" --override-channels --channel conda-forge \
            postgresql redis-server minio-server docker-compose jq
        touch .venv/servers/installed
        exit
    fi
done
echo "No micromamba, mamba or conda was found, so the servers must be on your PATH." >&2
