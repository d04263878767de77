#!/usr/bin/env bash
# Runs the Windows build under Wine: the tests of the packages that are named, or
# else of the portable ones, and with them a real task in Notepad. It all has a
# display of its own, and no network but loopback. It ends within 20 minutes of the
# build, and its namespace takes Wine's server and every other process with it.
#
# Left out are the tests for Linux alone, those that -short skips, since they need
# Linux's real parts, and those of imports, which run go.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=${DESKHAND_TOOLS:-$PWD/.tools}

# in_wine runs the tests, with Wine's folder as the root of the file system.
in_wine() {
	mkdir "$HOME/.wine"
	/usr/lib/wine/wineserver64 -p
	/usr/lib/wine/wine64 wineboot --init 2>/dev/null
	/usr/lib/wine/wine64 "$WORK/engine.exe" install --from "$1" </dev/null >/dev/null
	local status=0 top=$PWD package
	for package in "${@:2}"; do
		cd "$top/$package"
		SECONDS=0
		if /usr/lib/wine/wine64 "$WORK/${package##*/}.test.exe" -test.short -test.timeout=10m -test.skip=Imports </dev/null >"$WORK/output" 2>&1; then
			echo "ok   $package ${SECONDS}s"
		else
			cat "$WORK/output"
			echo "FAIL $package"
			status=1
		fi
	done
	return $status
}

# on_display starts the display and its window manager, which end with the namespace.
on_display() {
	local number wine=$tools/wine
	mkfifo "$WORK/display"
	Xvfb -displayfd 3 -screen 0 1280x800x24 -nolisten tcp -noreset 3>"$WORK/display" 2>/dev/null &
	read -rt 60 number <>"$WORK/display"
	DISPLAY=:$number HOME=$WORK openbox --startup "sh -c 'echo >$WORK/display'" &>/dev/null &
	read -rt 60 <>"$WORK/display"
	env -i "DISPLAY=:$number" "HOME=$WORK" "WORK=$WORK" PATH=/usr/bin LANG=C.UTF-8 DESKHAND_TEST_NOTEPAD=1 \
		WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= \
		bwrap --ro-bind "$wine/usr" /usr --ro-bind "$wine/etc" /etc --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
		--dev /dev --bind /proc /proc --bind /tmp /tmp --ro-bind "$PWD" "$PWD" --bind "$WORK" "$WORK" \
		bash scripts/windows.sh --stage in_wine "$@"
}

if [[ ${1:-} == --stage ]]; then
	"${@:2}"
	exit
fi

packages=("$@")
if ((!$#)); then
	packages=(
		e2e/windows internal/tempdir internal/wire/{child,jsonrpc} internal/{driver,acp}client actors actors/internal/{turn,worker} internal/computer
		internal/computer/backend/cua native server server/internal/mcptool sim/soak sqlitestore cmd/engine cmd/engine/internal/settings
	)
fi

scripts/wine.sh "$tools/wine"
driver=$tools/wine/cua_driver-0.37.0-py3-none-win_amd64.whl # engine install checks its hash.
[[ -f $driver ]] || python3 -m pip download --quiet --no-deps --only-binary=:all: --python-version=3.12 \
	--platform=win_amd64 --dest "$tools/wine" cua-driver==0.37.0

WORK=$(mktemp -d)
export WORK
trap 'rm -rf "$WORK"' EXIT
cp "$driver" "$WORK/"
export GOOS=windows GOARCH=amd64 CGO_ENABLED=0
go build -ldflags=-w -o "$WORK/" ./cmd/engine
go test -c -vet=off -ldflags=-w -o "$WORK/" "${packages[@]/#/./}"

timeout --foreground --verbose --kill-after=10s 20m bwrap --dev-bind / / --unshare-net --unshare-pid --die-with-parent --proc /proc --tmpfs /tmp \
	--ro-bind "$PWD" "$PWD" --ro-bind "$tools/wine" "$tools/wine" --bind "$WORK" "$WORK" \
	scripts/windows.sh --stage on_display "$WORK/${driver##*/}" "${packages[@]}"
