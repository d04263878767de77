#!/usr/bin/env bash
# Runs every fuzz target for the time given. go test takes only one at a time.
set -euo pipefail
cd "$(dirname "$0")/.."

duration=${1:?usage: $0 DURATION}
status=0
while IFS=: read -r file declaration; do
	package=$(dirname "$file") target=${declaration#func }
	echo "fuzz $package $target"
	go -C "$package" test -short -run '^$' -fuzz "^$target\$" -fuzztime "$duration" </dev/null || status=1
done < <(grep -rEo --include='*_test.go' --exclude-dir=.tools '^func Fuzz\w*' . | sort)
exit $status
