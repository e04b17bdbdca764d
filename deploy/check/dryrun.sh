# Turns each command of docs/deploy.md into the nearest that needs no daemon or
# cluster. It is sourced in a copy of deploy/, to which it adds a user's files.
echo STRIDE_REDIS_URL=redis://redis | tee scheduler.env >worker.env
mkdir -p root/etc/systemd/system
cp systemd/* root/etc/systemd/system

docker() {
  case $2 in
    up) docker-compose "${@:2}" --help >/dev/null && service=${!#} && docker-compose config -q "${service%=*}" ;; # --help still checks the flags
    exec | cp) docker-compose config -q "${3%:*}" ;;
    *) return 1 ;;
  esac
}

kubectl() {
  case "$1 $2" in
    "apply -k") command kubectl kustomize "$3" >/dev/null ;; # even a client's dry run of apply asks the cluster
    *) command kubectl "$@" --server "$CLUSTER" --dry-run=client ;;
  esac
}

systemctl() {
  [[ "$1 $2" == "enable --now" ]] && command systemctl --root "$PWD/root" enable "${@:3}"
}
