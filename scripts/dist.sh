#!/usr/bin/env bash
# Builds an archive, a wheel and an npm package for each platform, and their
# checksums. PLATFORMS and DIST replace the list of platforms and the folder dist.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:?usage: $0 VERSION}
read -ra platforms <<<"${PLATFORMS:-$(echo {linux,darwin,windows}/{amd64,arm64})}"
dist=${DIST:-$PWD/dist}
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
[[ ${platforms[*]} != *windows* ]] || command -v zip >/dev/null || {
	echo "The Windows archives need zip: sudo apt-get install zip" >&2
	exit 1
}

# pip and npm agree only on a plain version, so a build between releases is 0.0.0.
package_version=0.0.0
if [[ $version =~ ^v?([0-9]+\.[0-9]+\.[0-9]+)$ ]]; then
	package_version=${BASH_REMATCH[1]}
fi

# The engine is linked statically, so it needs nothing of a Linux system's libc.
wheel_platform() {
	case $1 in
	linux/amd64) echo manylinux2014_x86_64.musllinux_1_1_x86_64 ;;
	linux/arm64) echo manylinux2014_aarch64.musllinux_1_1_aarch64 ;;
	darwin/amd64) echo macosx_12_0_x86_64 ;;
	darwin/arm64) echo macosx_12_0_arm64 ;;
	windows/*) echo "win_${1#*/}" ;;
	esac
}

# build PLATFORM CGO COMMAND FOLDER
build() {
	GOOS=${1%/*} GOARCH=${1#*/} CGO_ENABLED=$2 \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$4/" "./cmd/$3"
}

# pack PLATFORM ENGINE makes the wheel and the npm package.
pack() {
	local package=$work/package command=deskhand os=${1%/*} cpu=${1#*/}
	[[ $os != windows ]] || command=deskhand.exe os=win32
	[[ $cpu != amd64 ]] || cpu=x64
	rm -rf "$package"
	mkdir -p "$package/bin"
	cp "$2" "$package/bin/$command"
	WHEEL_VERSION=$package_version WHEEL_PLATFORM=$(wheel_platform "$1") WHEEL_ENGINE=$package/bin/$command \
		PYTHONDONTWRITEBYTECODE=1 python3 -m pip wheel --quiet --no-deps --wheel-dir "$dist" ./clients/python
	cp LICENSE README.md clients/npm/package.json "$package/"
	(
		cd "$package"
		npm pkg set "version=$package_version" "os[]=$os" "cpu[]=$cpu" "bin.deskhand=bin/$command"
		mv "$(npm pack --silent)" "$dist/deskhand-$package_version-$os-$cpu.tgz"
	)
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$dist"
rm -f "$dist"/deskhand[_-]*
for platform in "${platforms[@]}"; do
	name=deskhand_${version//\//-}_${platform/\//_}
	echo "$name"
	mkdir "$work/$name"
	cp LICENSE README.md "$work/$name/"
	build "$platform" 0 engine "$work/$name"
	pack "$platform" "$work/$name"/engine*
	# cuahost needs cgo, and so a C compiler for its platform.
	if [[ $platform == linux/* && $platform == "$host" ]]; then
		build "$platform" 1 cuahost "$work/$name"
	fi
	if [[ $platform == windows/* ]]; then
		(cd "$work" && zip -qr "$dist/$name.zip" "$name")
	else
		tar -C "$work" -czf "$dist/$name.tar.gz" "$name"
	fi
done

cd "$dist"
if command -v sha256sum >/dev/null; then
	sha256sum deskhand[_-]* >SHA256SUMS
else
	shasum -a 256 deskhand[_-]* >SHA256SUMS
fi
cat SHA256SUMS
