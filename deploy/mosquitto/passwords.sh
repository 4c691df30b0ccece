#!/bin/sh
# Give this installation its own random passwords, in the folder named. Those that exist are kept.
set -eu
cd "$1"
umask 077

for account in paperpace reader admin; do
  [ -s "$account" ] || od -An -N16 -tx1 /dev/urandom | tr -d ' ' >"$account"
done

# Mosquitto wants to own these two, which a file mounted from the host cannot offer.
rm -f mosquitto.passwd mosquitto.acl
mosquitto_passwd -b -c mosquitto.passwd paperpace "$(cat paperpace)"
mosquitto_passwd -b mosquitto.passwd reader "$(cat reader)"
cat >mosquitto.acl <<'END'
user paperpace
topic readwrite #

user reader
topic read #
END

# Each service can read only its own. The numbers are the users of the images.
if [ "$(id -u)" = 0 ]; then
  chown 10001 paperpace
  chown 472 admin
  chown 1883:1883 mosquitto.passwd mosquitto.acl
fi
