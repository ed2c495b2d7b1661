#!/bin/sh
# Usage: with-timeout [--move] COMMAND...
# Limits the time of a command for the plugins of yum, dnf and dnf5.
# {{> scripts/parts/timeout.sh}}
if [ "$1" = --move ]; then
	shift
	with_move_timeout "$@"
else
	with_timeout "$@"
fi
