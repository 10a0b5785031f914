#!/bin/sh
# Make sure that Spark finds Java 17 or later. If there is none, install conda-forge's into .java/
# and link it into the virtual environment given as the argument.
set -eu
java="${JAVA_HOME:+$JAVA_HOME/bin/}java"
version=$("$java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
[ "${version:-0}" -ge 17 ] && exit 0

if [ -n "${JAVA_HOME:-}" ]; then
    echo "JAVA_HOME is $JAVA_HOME, which is not Java 17 or later. Change it or unset it." >&2
    exit 1
fi
for installer in micromamba mamba conda; do
    if command -v "$installer" >/dev/null; then
        [ -x .java/bin/java ] ||
            "$installer" create --quiet --yes --prefix "$PWD/.java" --override-channels -c conda-forge openjdk=17
        ln -sf "$PWD/.java/bin/java" "$1/bin/java"
        exit 0
    fi
done
echo "Install Java 17 or later (apt install default-jre-headless, or brew install openjdk@17), and run make again." >&2
exit 1
