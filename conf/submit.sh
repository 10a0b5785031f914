#!/bin/sh
# sh conf/submit.sh NAME ARGUMENT...: spark-submit, with each line of conf/NAME.properties as a --conf flag.
# Spark's own --properties-file would hide the site's spark-defaults.conf. A later flag overrides a line.
set -eu
file="$(dirname "$0")/${1:?name the settings: local or cluster}.properties"
shift
while read -r key value; do
    case "$key" in
    "" | "#"*) ;;
    *) set -- --conf "$key=$value" "$@" ;;
    esac
done <"$file"
exec spark-submit "$@"
