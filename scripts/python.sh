#!/usr/bin/env bash
# Lints or tests the Python client, with pinned tools in an environment of their own.
set -euo pipefail
venv=${DESKHAND_TOOLS:-$(cd "$(dirname "$0")/.." && pwd)/.tools}/python-client
cd "$(dirname "$0")/../clients/python"

if ! cmp -s requirements-dev.txt "$venv/requirements.txt"; then
	echo "Will install the Python client's tools into $venv"
	python3 -m venv --clear "$venv"
	"$venv/bin/pip" install --quiet --requirement requirements-dev.txt
	cp requirements-dev.txt "$venv/requirements.txt"
fi

case ${1:-} in
install) ;;
lint)
	"$venv/bin/ruff" check --no-cache
	"$venv/bin/ruff" format --no-cache --check
	"$venv/bin/ruff" check --no-cache --config pyproject.toml ../../server/testdata/clients
	"$venv/bin/mypy" --cache-dir=/dev/null
	;;
test)
	# The tests import what pip installs, so that they cover the packaging too.
	installed=$(mktemp -d)
	trap 'rm -rf "$installed"' EXIT
	"$venv/bin/pip" install --quiet --no-deps --target "$installed" .
	PYTHONPATH=$installed PYTHONDONTWRITEBYTECODE=1 "$venv/bin/pytest" --quiet -p no:cacheprovider
	;;
*)
	echo "usage: $0 install|lint|test" >&2
	exit 2
	;;
esac
