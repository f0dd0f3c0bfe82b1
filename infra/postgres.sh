#!/bin/sh
# postgres.sh PASSWORD_FILE [OPTION]...: runs PostgreSQL on $PGDATA, which it first makes if need be.
set -eu
password_file=$1
shift

if [ ! -d "$PGDATA" ]; then
    draft=$PGDATA.draft # So that a start that is cut short leaves no half-made database.
    rm -rf "$draft"
    initdb --pgdata="$draft" --username=grape --pwfile="$password_file" --auth=scram-sha-256 \
        --encoding=UTF8 --locale=C --no-instructions
    echo "host all all all scram-sha-256" >>"$draft/pg_hba.conf"
    echo "CREATE DATABASE grape" | postgres --single -D "$draft" postgres >/dev/null
    mv "$draft" "$PGDATA"
fi
exec postgres "$@"
