#!/usr/bin/env bash
# Throw-away PostgreSQL clusters. Source this file for its pg_* functions, or run it:
#
#   postgres.sh start OWNER_PID [SETTING=VALUE...]   prints the cluster's directory
#   postgres.sh restart DIRECTORY
#   postgres.sh stop DIRECTORY                       also deletes it
#
# A cluster listens on a Unix socket in its directory and on 127.0.0.1, with and without TLS, and
# trusts every user. It goes away by itself when the process OWNER_PID does. The directory holds
# `port`, `bin/`, `data/`, `log`, and `server.crt` with `server.key`, which are their own CA.
#
# PGFLUME_PG_BINDIR picks the server's programs; the default is the newest that Debian installed.

pg_script=$(realpath "${BASH_SOURCE[0]}")

pg_bindir() {
  local bindir=${PGFLUME_PG_BINDIR:-}
  if [[ -z $bindir ]]; then
    bindir=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
    bindir=${bindir%/initdb}
  fi
  if [[ ! -x $bindir/initdb ]]; then
    echo "no PostgreSQL server in $bindir: install one, or set PGFLUME_PG_BINDIR" >&2
    return 1
  fi
  realpath "$bindir"
}

# Unsets libpq's variables, which could point a client at somebody's real database.
pg_forget_environment() {
  local name
  for name in "${!PG@}"; do
    [[ $name == PGFLUME_* ]] || unset "$name"
  done
}

# PostgreSQL refuses to run as root.
pg_unprivileged() (
  pg_forget_environment
  cd / || exit
  if ((EUID == 0)); then
    exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
  fi
  exec "$@"
)

pg_control() {
  pg_unprivileged "$1/bin/pg_ctl" --pgdata="$1/data" --log="$1/log" --wait --silent "${@:2}"
}

pg_create() {
  local directory=$1 setting
  pg_unprivileged "$directory/bin/initdb" --pgdata="$directory/data" --username=postgres \
    --auth=trust --encoding=UTF8 --locale=C --no-sync || return
  pg_unprivileged openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes \
    -days 30 -subj /CN=pgflume -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$directory/server.key" -out "$directory/server.crt" || return
  for setting in listen_addresses=127.0.0.1 unix_socket_directories="$directory" \
    ssl=on ssl_cert_file=../server.crt ssl_key_file=../server.key ssl_ca_file=../server.crt \
    timezone=UTC log_timezone=UTC fsync=off full_page_writes=off "${@:2}"; do
    echo "${setting%%=*} = '${setting#*=}'"
  done >>"$directory/data/postgresql.conf"
}

# Only binding a port proves it free. These lie below the range that outgoing connections take.
pg_listen() {
  local directory=$1 port
  for _ in {1..10}; do
    port=$((20000 + RANDOM % 12000))
    echo "port = $port" >>"$directory/data/postgresql.conf"
    rm -f "$directory/log"
    if pg_control "$directory" start; then
      echo "$port" >"$directory/port"
      return
    fi
    grep -q 'could not bind' "$directory/log" || break
  done
  cat "$directory/log"
  return 1
}

# pg_start OWNER_PID [SETTING=VALUE...]: prints the new cluster's directory.
pg_start() {
  local owner=$1 bindir directory
  [[ $owner =~ ^[0-9]+$ ]] || { echo "not a process id: $owner" >&2 && return 1; }
  bindir=$(pg_bindir) || return
  directory=$(mktemp -d -t pgflume-server.XXXXXX) || return
  # In a session of its own, so that a signal to the owner's process group spares it.
  setsid --fork bash "$pg_script" watch "$directory" "$owner" </dev/null &>/dev/null
  ln -s "$bindir" "$directory/bin"
  ((EUID != 0)) || chown nobody: "$directory"
  if ! { pg_create "$directory" "${@:2}" && pg_listen "$directory"; } &>"$directory/setup.log"; then
    echo "could not start PostgreSQL from $bindir:" >&2
    cat "$directory/setup.log" >&2
    pg_stop "$directory"
    return 1
  fi
  echo "$directory"
}

pg_port() { cat "$1/port"; }

# Points libpq's variables at the cluster, and at nothing else.
pg_use() {
  pg_forget_environment
  PGPORT=$(pg_port "$1")
  export PGHOST=$1 PGPORT PGUSER=postgres
}

pg_restart() { pg_control "$1" restart --mode=fast; }

pg_stop() {
  [[ ${1##*/} == pgflume-server.* ]] || { echo "not a throw-away cluster: $1" >&2 && return 1; }
  [[ ! -e $1/data/postmaster.pid ]] || pg_control "$1" stop --mode=immediate || true
  rm -rf "$1"
}

pg_watch() {
  local directory=$1 owner=$2
  # A zombie counts as gone: in a container nobody may ever reap it.
  while [[ -d $directory ]] && grep -qs '^State:\s*[^ZX[:space:]]' "/proc/$owner/status"; do
    sleep 0.5
  done
  [[ ! -d $directory ]] || pg_stop "$directory"
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  set -euo pipefail
  case "$#:${1:-}" in
    [01]:*) ;;
    *:start | 2:restart | 2:stop | 3:watch) "pg_$1" "${@:2}"; exit ;;
  esac
  sed -n '4,6s/^# *//p' "$0" >&2
  exit 2
fi
