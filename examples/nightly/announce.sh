#!/bin/sh
# Stands for whatever tells the next team. After a crash it may be called again, with the same id, and so leaves one notice.
set -eu
mkdir -p out/notices
printf '%s\n' "$1" | tee "out/notices/$PARTITA_DELIVERY_ID"
