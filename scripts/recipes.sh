#!/usr/bin/env bash
# Installs the wheel and the npm package as a user would, with no Go on PATH,
# beside the hosts that docs/guides/recipes.md names. Then it runs that page. The
# arguments are flags for go test.
set -euo pipefail
cd "$(dirname "$0")/.."
hosts=${DESKHAND_TOOLS:-$PWD/.tools}/hosts
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# environment NAME REQUIREMENT... makes a Python environment, unless it has just those.
environment() {
	local venv=$hosts/$1
	shift
	[[ $(cat "$venv/wanted" 2>/dev/null) != "$*" ]] || return 0
	echo "Will install into $venv: $*"
	python3 -m venv --clear "$venv"
	"$venv/bin/pip" install --quiet --no-compile "$@"
	echo "$*" >"$venv/wanted"
}

environment hermes 'hermes-agent[mcp]==0.19.0'
environment python 'pydantic-ai-slim[mcp,openai]==2.85.0' openai-agents==0.30.0

PLATFORMS=$(go env GOHOSTOS)/$(go env GOHOSTARCH) DIST=$work scripts/dist.sh test >/dev/null
without_go=(env "PATH=$(dirname "$(command -v npm)"):/usr/bin:/bin")
"${without_go[@]}" "$hosts/python/bin/pip" uninstall --quiet --yes deskhand 2>/dev/null
"${without_go[@]}" "$hosts/python/bin/pip" install --quiet "$work"/*.whl
mkdir -p "$hosts/node"
rm -f "$hosts"/node/package*.json # They name the last run's package, which is gone.
"${without_go[@]}" npm install --prefix "$hosts/node" --no-audit --no-fund --loglevel=error \
	"$work"/*.tgz ai@7.1.5 @ai-sdk/mcp@2.0.108 @ai-sdk/openai@4.0.133 zod@4.6.7
DESKHAND_TOOLS='' XDG_DATA_HOME=$hosts/share PATH=$hosts/python/bin:/usr/bin:/bin deskhand install

DESKHAND_RECIPES=1 go test -count=1 -timeout 20m "$@" ./docs/recipes
