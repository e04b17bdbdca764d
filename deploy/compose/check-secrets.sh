#!/usr/bin/env bash
# Gets the secrets as they are written in .env. Compose takes a $ there for the start of a
# variable, and would go on with what is left of the secret.
set -u

for name in REDIS_PASSWORD STRIDE_ADMIN_TOKEN GRAFANA_PASSWORD; do
  written=${!name:-}
  if [[ $written != \'* && ${written//'$$'/} == *'$'* ]]; then
    echo "$name in .env has a \$, at which Compose would cut it short: put the value in single quotes" >&2
    exit 1
  fi
done
