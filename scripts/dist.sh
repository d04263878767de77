#!/usr/bin/env bash
# Builds an archive for each platform, and their checksums, in dist/.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:?usage: $0 VERSION}
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
command -v zip >/dev/null || {
	echo "The Windows archives need zip: sudo apt-get install zip" >&2
	exit 1
}

# build PLATFORM CGO COMMAND FOLDER
build() {
	GOOS=${1%/*} GOARCH=${1#*/} CGO_ENABLED=$2 \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$4/" "./cmd/$3"
}

rm -rf dist
for platform in {linux,darwin,windows}/{amd64,arm64}; do
	name=deskhand_${version//\//-}_${platform/\//_}
	echo "$name"
	mkdir -p "dist/$name"
	cp LICENSE README.md "dist/$name/"
	build "$platform" 0 engine "dist/$name"
	# cuahost needs cgo, and so a C compiler for its platform.
	if [[ $platform == linux/* && $platform == "$host" ]]; then
		build "$platform" 1 cuahost "dist/$name"
	fi
	if [[ $platform == windows/* ]]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum deskhand_* >SHA256SUMS
else
	shasum -a 256 deskhand_* >SHA256SUMS
fi
cat SHA256SUMS
