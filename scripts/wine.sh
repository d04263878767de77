#!/usr/bin/env bash
# Unpacks Wine 10 from Debian 13 into a folder of its own, and changes nothing
# else on the machine. Debian 12's Wine 8 lacks a library that Go's runtime loads.
set -euo pipefail

root=${1:?usage: $0 FOLDER}
[[ ! -f $root/.complete ]] || exit 0

packages=(wine64 wine bash dash coreutils libc-bin fonts-liberation libxi6 libxrender1 libxfixes3 libxcomposite1 libxrandr2 libxcursor1)
# shellcheck disable=SC2016 # apt expands the field.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
[[ -n $mirror ]] || {
	echo "Wine comes from Debian, and apt knows no mirror of it: run apt-get update on a Debian machine" >&2
	exit 1
}
echo "Will unpack Debian 13's ${packages[*]} into $root"

apt=$(mktemp -d)
trap 'rm -rf "$apt"' EXIT
mkdir -p "$apt"/{lists/partial,archives/partial,none}
touch "$apt/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$apt/sources.list"
apart=(
	-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/none"
	-o "Dir::State::Lists=$apt/lists" -o "Dir::State::Status=$apt/status" -o "Dir::Cache=$apt"
	-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true -o Acquire::Retries=3
)
# The machine's own hooks would clean its cache, or tell its services of an update.
printf '#clear APT::Update::%s;\n' Post-Invoke Post-Invoke-Success >"$apt/no-hooks.conf"
apt-get -c "$apt/no-hooks.conf" "${apart[@]}" update
apt-get "${apart[@]}" install --download-only --no-install-recommends "${packages[@]}" >/dev/null

rm -rf "$root"
mkdir -p "$root"/{usr/{bin,lib,lib64},dev,proc,tmp}
ln -s usr/bin usr/lib usr/lib64 "$root/"
for package in "$apt"/archives/*.deb; do
	dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
done
# Debian's postinst does this: Wine loads a library from its own folder only if it has this mark.
zlib=$root/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
cp "$root/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$zlib"
printf 'Wine builtin DLL\0' | dd of="$zlib" bs=1 seek=64 conv=notrunc status=none
touch "$root/.complete"
