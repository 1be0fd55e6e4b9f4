#!/usr/bin/env bash
# Usage: record.sh TOOLS OUTPUT
#
# How the samples were made, with the programs of the release in TOOLS, built with Arrow. The next
# release can start from a copy of this folder.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/lib/postgres.sh
source "$here/../../../../scripts/lib/postgres.sh"
PATH=$(realpath "$1"):$PATH
cd "$2"
pg_use "$(pg_start $$)"
export PGDATABASE=source
sql() { "$PGHOST/bin/psql" -XqAt --set=ON_ERROR_STOP=1 "$@"; }
dump() { rowdump -q "$@"; }

sql -d postgres -c 'create database source'
sql -f "$here/schema.sql" -f "$here/rows.sql" >/dev/null

mkdir files
for name in tsv csv jsonl bin tsv.zst jsonl.gz bin.gz parquet arrow arrows; do
  dump -t item -o "files/item.$name"
done
dump -t item --header --delimiter ';' --force-quote '*' -o files/header.csv.gz
dump -t item --compress gzip -o files/gzip.parquet
dump -t item --compress zstd -o files/zstd.arrow
PGCLIENTENCODING=LATIN1 dump -t item -o files/latin1.bin.zst

dump -n public -F text --compress gzip -o text/
PGCLIENTENCODING=LATIN1 PGDATESTYLE='SQL, DMY' PGTZ=Asia/Tokyo \
  PGOPTIONS='-cIntervalStyle=sql_standard -cbytea_output=escape' \
  dump -n public -F csv --header --delimiter ';' --null NIL --max-file-size 400 -o csv/
dump -n public -F jsonl -o jsonl/
dump -n public -F binary --compress zstd -o binary/
for format in parquet arrow arrows; do dump -n public -F "$format" -o "$format/"; done
# shellcheck disable=SC2016  # The inner shell expands them.
dump -n public --hold -- sh -ec 'for share in 1 2; do
  rowdump -q -n public -F csv --snapshot "$PGFLUME_SNAPSHOT" --part $share/2 -o shares/; done'

# A table that takes no row rejects them all.
sql -c 'create table picky (like item, check (false))'
reject() { rowload -q -t picky --reject-file "files/$2" "files/$1" 2>/dev/null || (($? == 3)); }
reject header.csv.gz rejects.csv.gz
reject item.tsv rejects.tsv
reject item.jsonl rejects.jsonl
reject item.parquet rejects-of-parquet.csv
sql -c 'drop table picky'

# stop_load NAME ACTION [FLAG...]: starts a load that does ACTION at the last row of `log`.
stop_load() {
  sql -d postgres -c "create database $1"
  "$PGHOST/bin/pg_dump" --schema-only | sql -d "$1" >/dev/null
  sql -d "$1" -c "alter table log add constraint trap check (case id when 600 then $2 else true end)"
  rowload -q -d "$1" -j 2 "${@:3}" half-done/dump/ &
}
# save_load NAME: writes the database as SQL, less the trap.
save_load() {
  wait $! || true
  sql -c "select pg_terminate_backend(pid) from pg_stat_activity where datname = '$1'" >/dev/null
  sql -d "$1" -c 'alter table log drop constraint trap'
  "$PGHOST/bin/pg_dump" --no-owner "$1" | grep -vE '^(--|\\(un)?restrict )' >"half-done/$1.sql"
}
mkdir half-done
sql -f "$here/log.sql"
dump -n public -F csv --max-file-size 300kB -o half-done/dump/
stop_load failed false
save_load failed
stop_load skipping false --on-conflict skip
save_load skipping
stop_load killed "pg_sleep(600)::text = ''" --truncate
until [[ $(sql -d killed -c "select count(*) > 0 and exists (table item) from log") == t ]]; do sleep 0.1; done
kill -9 $!
save_load killed
tar --owner=0 --group=0 --numeric-owner --sort=name -czf half-done.tar.gz half-done
rm -r half-done
