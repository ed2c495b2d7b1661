#!/bin/sh
# Usage: with-timeout COMMAND...
# Limits the time of a command for the plugins of yum, dnf and dnf5.
# {{> scripts/parts/timeout.sh}}
with_timeout "$@"
