#!/usr/bin/env bash
# Type-checks the JavaScript source that tsconfig.json names, with the pinned TypeScript.
set -euo pipefail
cd "$(dirname "$0")/.."

version=5.9.3
dir=${DESKHAND_TOOLS:-$PWD/.tools}/typescript

if ! grep -qsF "\"version\": \"$version\"" "$dir/node_modules/typescript/package.json"; then
	echo "Will install typescript@$version into $dir"
	mkdir -p "$dir"
	npm install --prefix "$dir" --save-exact --no-audit --no-fund --loglevel=error "typescript@$version"
fi
"$dir/node_modules/.bin/tsc" --project scripts
