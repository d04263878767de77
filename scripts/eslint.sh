#!/usr/bin/env bash
# Runs the pinned eslint on the files named, with its recommended rules.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(eslint@10.17.0 @eslint/js@10.0.1)
export ESLINT_HOME=${DESKHAND_TOOLS:-$PWD/.tools}/eslint

for package in "${packages[@]}"; do
	if ! grep -qsF "\"version\": \"${package##*@}\"" "$ESLINT_HOME/node_modules/${package%@*}/package.json"; then
		echo "Will install ${packages[*]} into $ESLINT_HOME"
		mkdir -p "$ESLINT_HOME"
		npm install --prefix "$ESLINT_HOME" --save-exact --no-audit --no-fund --loglevel=error "${packages[@]}"
	fi
done
"$ESLINT_HOME/node_modules/.bin/eslint" --config scripts/eslint.config.mjs "$@"
