#!/usr/bin/env bash
# Runs the command that it is given, which starts Redis, in Redis's directory.
#
# With aof-load-truncated no, Redis refuses an append-only file that a crash has torn. The
# torn write was never acknowledged, so this script cuts it off whole and starts Redis again.
# Damage elsewhere is left for a person, since the same repair would drop every later write.
set -u

log=$(mktemp)
exec 3> >(tee "$log")
copier=$!
"$@" >&3 2>&3 &
server=$!
exec 3>&-

trap 'kill "$server"' TERM INT
while kill -0 "$server" 2>/dev/null; do wait "$server"; done # a signal ends a wait early
wait "$server"
status=$?
trap - TERM INT
wait "$copier"

grep -q 'Unexpected end of file reading the append only file' "$log"
torn=$?
rm "$log"
if ((status == 0 || torn != 0)); then exit "$status"; fi
redis-check-aof --fix appendonlydir/appendonly.aof.manifest <<<y && exec "$@"
