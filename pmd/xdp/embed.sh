#!/bin/sh
# embed.sh OBJECT: prints C that defines its bytes as bora_xdp_object.
set -eu
echo 'const unsigned char bora_xdp_object[] = {'
od -An -v -tu1 "$1" | sed 's/[0-9][0-9]*/&,/g'
echo '};'
echo 'const unsigned bora_xdp_object_size = sizeof bora_xdp_object;'
