#!/usr/bin/env bash
# Measures Stride and its peers. Every cell (peer x workload) gets a fresh server
# on a temporary directory and prints one JSON line on standard output. A table
# of the medians follows on standard error.
set -euo pipefail

usual_peers="stride goworkflows dbos-direct-off temporal-local asynq-tuned
  stride-always goworkflows-always dbos-direct temporal-always
  stride-delay goworkflows-delay dbos-delay"
all_peers="$usual_peers
  stride-trace-1 stride-trace-100 dbos-queue dbos-queue-off temporal-file temporal-memory asynq-default"
all_workloads="purchase chain10 fanout100 approval purchase3"

usage() {
  cat >&2 <<USAGE
usage: run.sh [-p "PEER ..."] [-w "WORKLOAD ..."] [-n ROUNDS] [-c CHART.svg] [-- FLAGS FOR THE BENCHMARK PROGRAM]
peers:     $all_peers
workloads: $all_workloads
flags:     -window 8s -warmup 1s -idle 3s -inflight N, and each peer's own (see cmd/)
tools:     go, redis-server and redis-cli on PATH; TEMPORAL (default: temporal on PATH);
           PG_BIN (default: pg_config --bindir); PG_USER (runs PostgreSQL for root; default: postgres)
USAGE
  exit 2
}

args=("$@") peers=$usual_peers workloads=$all_workloads rounds=1 chart=''
while getopts p:w:n:c: opt; do
  case $opt in p) peers=$OPTARG ;; w) workloads=$OPTARG ;; n) rounds=$OPTARG ;; c) chart=$(realpath -m "$OPTARG") ;; *) usage ;; esac
done
shift $((OPTIND - 1))
known() { local name; for name in $2; do [[ " ${1//$'\n'/ } " == *" $name "* ]] || usage; done; }
known "$all_peers" "$peers"
known "$all_workloads" "$workloads"

src=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
temporal=${TEMPORAL:-temporal}

# First pass: build, then run again inside a private network namespace where
# possible. Temporal picks its internal ports from the ephemeral range, which
# is narrowed there so that every port stays within 17000-17999.
if [[ -z ${PEERS_TMP:-} ]]; then
  PEERS_TMP=$(mktemp -d) && export PEERS_TMP
  trap 'rm -rf "$PEERS_TMP"' EXIT
  chmod 711 "$PEERS_TMP"
  packages=(./cmd/report ./cmd/delay)
  for peer in $peers; do packages+=("./cmd/${peer%%-*}"); done
  go build -C "$src" -o "$PEERS_TMP/bin/" "${packages[@]}"
  if command -v ip >/dev/null && unshare -n true 2>/dev/null; then
    exec unshare -n bash -ec 'ip link set lo up
      echo 17500 17999 >/proc/sys/net/ipv4/ip_local_port_range
      exec bash "$@"' - "$src/run.sh" "${args[@]}"
  fi
  echo "no network namespace: Temporal's internal services will use ephemeral loopback ports" >&2
fi

tmp=$PEERS_TMP data=$PEERS_TMP/data server='' relay='' stop_signal=TERM cell=''
cd "$tmp"

stop_server() {
  if [[ -n $relay ]]; then
    kill "$relay" 2>/dev/null || true
    wait "$relay" 2>/dev/null || true
  fi
  if [[ -n $server ]]; then
    kill -"$stop_signal" "$server" 2>/dev/null || true
    wait "$server" 2>/dev/null || true
  fi
  server='' relay=''
  rm -rf "$data"
}
trap '[[ -z $cell ]] || kill "$cell" 2>/dev/null || true; stop_server; rm -rf "$tmp"' EXIT
trap 'exit 130' INT TERM

# serve PORT SIGNAL COMMAND...: starts a server that SIGNAL will stop.
serve() {
  if (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; then echo "port $1 is in use" >&2; exit 1; fi
  stop_signal=$2
  "${@:3}" >"$tmp/server.log" 2>&1 &
  server=$!
}

# ready COMMAND...: waits until COMMAND succeeds.
ready() {
  for _ in {1..150}; do
    kill -0 "$server" 2>/dev/null || break
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  echo "the server did not start:" >&2
  tail "$tmp/server.log" >&2
  exit 1
}

start_redis() { # appendfsync
  serve 17379 KILL redis-server --bind 127.0.0.1 --port 17379 --dir "$data" --save '' \
    --appendonly yes --appendfsync "$1" --auto-aof-rewrite-percentage 0
  ready redis-cli -h 127.0.0.1 -p 17379 ping
}

start_postgres() { # synchronous_commit
  local bin=${PG_BIN:-$(pg_config --bindir)} user=${PG_USER:-postgres} as=()
  if ((EUID == 0)); then
    chown "$user" "$data"
    as=(setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups)
  fi
  "${as[@]}" "$bin/initdb" -D "$data" -U postgres -A trust -E UTF8 --locale C --no-sync >/dev/null
  sync -f "$data"
  serve 17432 QUIT "${as[@]}" "$bin/postgres" -D "$data" -h 127.0.0.1 -p 17432 -k '' \
    -c synchronous_commit="$1" -c shared_buffers=1GB -c max_wal_size=4GB -c jit=off
  ready "$bin/pg_isready" -h 127.0.0.1 -p 17432 -U postgres
}

start_temporal() { # file or memory; SQLite's synchronous
  local cli=("$temporal" --disable-config-file --disable-config-env --env-file "$data/none") flags=() setting
  [[ $1 == memory ]] || flags=(--db-filename "$data/temporal.db"
    --sqlite-pragma journal_mode=wal --sqlite-pragma synchronous="${2:-normal}")
  # The limit that binds is transferProcessorMaxPollRPS: left alone, each hop takes 50 ms.
  for setting in frontend.enableServerVersionCheck=false \
    system.enableEagerWorkflowStart=true system.enableActivityEagerExecution=true \
    matching.numTaskqueue{Read,Write}Partitions=1 \
    {frontend.rps,frontend.namespaceRPS,history.rps,matching.rps}=100000 \
    history.transferProcessorMaxPollRPS=100000 \
    {frontend,history,matching}.persistenceMaxQPS=100000; do
    flags+=(--dynamic-config-value "$setting")
  done
  serve 17233 KILL env TEMPORAL_VERSION_CHECK_DISABLED=1 "${cli[@]}" server start-dev --headless \
    --ip 127.0.0.1 --port 17233 --http-port 17234 --metrics-port 17235 --log-level error "${flags[@]}"
  ready "${cli[@]}" operator namespace describe --address 127.0.0.1:17233 --namespace default
}

delay() { # the server's port
  "$tmp/bin/delay" -listen 127.0.0.1:17380 -server "127.0.0.1:$1" &
  relay=$!
  ready bash -c ': <>/dev/tcp/127.0.0.1/17380'
  flags+=(-addr 127.0.0.1:17380)
}

measures() { # peer, workload
  case "$1 $2" in
    "stride purchase3" | *"-delay chain10") ;;
    *" purchase3" | *"-delay "* | "asynq-"*" approval") return 1 ;;
  esac
}

export GOGC=${GOGC:-400} # for every Go process, the Temporal server included
status=0
# The cells that are compared run close together, as a machine's speed drifts.
for workload in $(for ((round = 0; round < rounds; round++)); do echo "$workloads"; done); do
  for peer in $peers; do
    measures "$peer" "$workload" || continue
    mkdir "$data"
    flags=()
    case $peer in
      stride) start_redis everysec ;;
      stride-always) start_redis always ;;
      stride-trace-1) start_redis everysec; flags=(-trace 0.01) ;;
      stride-trace-100) start_redis everysec; flags=(-trace 1) ;;
      goworkflows) start_redis everysec ;;
      goworkflows-always) start_redis always; flags=(-pollers 48) ;;
      dbos-direct) start_postgres on ;;
      dbos-direct-off) start_postgres off; flags=(-pool 20) ;;
      dbos-queue) start_postgres on; flags=(-queue) ;;
      dbos-queue-off) start_postgres off; flags=(-queue -pool 20) ;;
      temporal-file) start_temporal file ;;
      temporal-memory) start_temporal memory ;;
      temporal-local) start_temporal file; flags=(-local) ;;
      temporal-always) start_temporal file full; flags=(-local) ;;
      stride-delay) start_redis everysec; delay 17379 ;;
      goworkflows-delay) start_redis everysec; flags=(-pollers 48); delay 17379 ;;
      dbos-delay) start_postgres off; delay 17432 ;;
      asynq-default) start_redis everysec; flags=(-warmup 2s) ;; # outlasts the first poll
      asynq-tuned) start_redis everysec; flags=(-poll 1ms -concurrency 16 -servers 8 -pool 16) ;;
    esac
    timeout 300 "$tmp/bin/${peer%%-*}" -label "$peer" -workload "$workload" -server-pid "$server" "${flags[@]}" "$@" >"$tmp/cell" &
    cell=$!
    wait "$cell" || { echo "FAILED: $peer $workload" >&2; status=1; }
    cell=''
    tee -a "$tmp/cells" <"$tmp/cell"
    stop_server
  done
done
"$tmp/bin/report" -chart "$chart" <"$tmp/cells" >&2
exit $status
