# These stand in for the programs that docs/deploy.md calls, and check that what
# a command names is in deploy/. No other program can be found.
grep=$(command -v grep)
PATH=/nowhere

fail() { echo "$*" >&2 && exit 1; }
has() { "$grep" -rq -- "$1" "$2" || fail "$2 lacks $1"; }

openssl() { echo secret; }

docker() {
  case $* in
    "compose up --detach --scale "*) has "^  ${5%=*}:" compose.yaml ;;
    "compose exec "* | "compose cp "*) has "^  ${3%:*}:" compose.yaml ;;
    *) fail "nothing checks docker $*" ;;
  esac
}

kubectl() {
  case $* in
    "create secret generic "*) has "secretRef: {name: $4}" kubernetes ;;
    "apply -k "*) has "^kind: Kustomization" "$3/kustomization.yaml" ;;
    *) fail "nothing checks kubectl $*" ;;
  esac
}

systemctl() {
  [[ $* == "enable --now "* ]] || fail "nothing checks systemctl $*"
  for unit in "${@:3}"; do has "^WantedBy=" "systemd/${unit/@*/@}.service"; done
}
