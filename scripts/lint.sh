#!/usr/bin/env bash
# Runs the pinned golangci-lint on the code and tests of each module named.
set -euo pipefail
cd "$(dirname "$0")/.."

version=2.15.0
dir=${DESKHAND_TOOLS:-$PWD/.tools}/golangci-lint/$version
linter=$dir/golangci-lint

if [[ $(golangci-lint version --short 2>/dev/null) == "$version" ]]; then
	linter=golangci-lint
elif [[ ! -x $linter ]]; then
	echo "Will install golangci-lint $version into $dir"
	GOBIN=$dir go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi

status=0
for module in "$@"; do
	echo "golangci-lint: $module"
	(cd "$module" && "$linter" run --allow-parallel-runners ./...) || status=1
done
exit $status
