#!/bin/sh
# Makes each secret that is missing, readable by its one user. An interrupted start leaves no half of one.
set -eu
umask 077

# keep FILE OWNER COMMAND...: what the command prints becomes the file.
keep() {
  file=$1 owner=$2
  shift 2
  [ -s "$file" ] && return
  rm -f "$file.new"
  "$@" >"$file.new"
  sync "$file.new"
  chown "$owner:$owner" "$file.new"
  mv "$file.new" "$file"
  echo "Made $file"
}

keep /secrets/api-key 1000 openssl rand -hex 32
keep /secrets/redis-password 0 openssl rand -hex 32
password=$(cat /secrets/redis-password)
keep /secrets/redis.conf 999 printf 'requirepass %s\n' "$password"
keep /secrets/redis-url 1000 printf 'redis://:%s@redis:6379\n' "$password"
keep /signing-key/key.pem 1000 openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256
keep /receipt-key/key.pem 1000 openssl genpkey -algorithm ED25519

echo "To read the API key: docker compose exec catalog cat /secrets/api-key"
