#!/usr/bin/env bash
# Installs the real parts that the demo or the tests need. It says what is
# missing first, and touches nothing that is already there.
set -euo pipefail
cd "$(dirname "$0")/.."

purpose=${1:-}
tools=${DESKHAND_TOOLS:-$PWD/.tools}
runtimes=(0.34.0)
executables=()
agents=()
adapters=()
node=22.22.3

case $purpose in
demo | apps) ;;
test)
	runtimes+=(0.21.0)
	executables=(0.37.0 0.21.0)
	agents=(
		@google/gemini-cli@0.72.0
		@modelcontextprotocol/sdk@1.32.3
		@playwright/mcp@0.0.88
		@zed-industries/codex-acp@0.16.0
		opencode-ai@1.19.5
		playwright-core@1.64.1
	)
	# These have a folder of their own, since both of Codex's adapters are named codex-acp.
	adapters=(
		@agentclientprotocol/claude-agent-acp@0.101.0
		@agentclientprotocol/codex-acp@2.13.0
		@github/copilot@1.0.102
		@openai/codex@0.172.0
	)
	;;
*)
	echo "usage: $0 demo|test|apps" >&2
	exit 2
	;;
esac

fail() {
	echo "Cannot set up a real desktop: $1" >&2
	if [[ $purpose == demo ]]; then
		echo "The demo also runs on the simulator: make demo ARGS='--driver sim'" >&2
	else
		echo "The tests that need no real parts still run: go test -short ./..." >&2
	fi
	exit 1
}

has_program() { command -v "$1" >/dev/null; }
has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -F "$1" >/dev/null; }
has_headers() { echo '#include <dlfcn.h>' | gcc -E - >/dev/null 2>&1; }
has_venv() { python3 -c 'import ensurepip' 2>/dev/null; }
has_postgres() { has_program initdb || compgen -G "/usr/lib/postgresql/*/bin/initdb" >/dev/null; }
has_font() { [[ -n $(fc-list 2>/dev/null) ]]; }
has_agent() { grep -qsF "\"version\": \"${1##*@}\"" "$tools/${2:-agents}/node_modules/${1%@*}/package.json"; }
has_gtk2_module() { compgen -G "/usr/lib/*/gtk-2.0/modules/$1" >/dev/null; }

# want PACKAGE CHECK... notes a Debian package unless CHECK succeeds.
want() {
	"${@:2}" || missing_packages+=("$1")
}

find_missing() {
	missing_packages=() missing_runtimes=() missing_executables=() missing_agents=() missing_adapters=() missing_node=()
	for version in "${runtimes[@]}"; do
		[[ -f $tools/cua/$version/libcua_driver_sdk.so ]] || missing_runtimes+=("$version")
	done
	for version in "${executables[@]}"; do
		[[ -f $tools/cua-driver/$version/cua-driver ]] || missing_executables+=("$version")
	done
	for agent in "${agents[@]}"; do
		has_agent "$agent" || missing_agents+=("$agent")
	done
	for adapter in "${adapters[@]}"; do
		has_agent "$adapter" adapters || missing_adapters+=("$adapter")
	done
	if ((${#adapters[@]})) && [[ ! -x $tools/node22/bin/node ]]; then
		missing_node=("$node")
	fi

	want xvfb has_program Xvfb
	want openbox has_program openbox
	# Unlike dbus-user-session, which apt would pick, this does not bring in systemd.
	want dbus-x11 has_program dbus-daemon
	want dbus-bin has_program dbus-send
	want at-spi2-core test -f /usr/share/dbus-1/services/org.a11y.Bus.service
	want zenity has_program zenity
	want keepassxc has_program keepassxc
	want x11-utils has_program xev
	want fonts-dejavu-core has_font
	want gcc has_program gcc
	want libc6-dev has_headers
	want libx11-6 has_library libX11.so.6
	want libxi6 has_library libXi.so.6
	want libxkbcommon0 has_library libxkbcommon.so.0
	if [[ $purpose == test ]] || ((${#missing_runtimes[@]})); then
		want npm has_program npm
	fi
	if [[ $purpose == test ]]; then
		want python3-pip has_program pip3
		want python3-venv has_venv
		want mousepad has_program mousepad
		want gnome-text-editor has_program gnome-text-editor
		want xterm has_program xterm
		want featherpad has_program featherpad
		want libreoffice-writer has_program lowriter
		want libreoffice-calc has_program localc
		want pcmanfm has_program pcmanfm
		# PCManFM uses GTK 2, whose accessibility comes in these two.
		want libgail-common has_gtk2_module libgail.so
		want libatk-adaptor has_gtk2_module libatk-bridge.so
		want libreoffice-gtk3 test -f /usr/lib/libreoffice/program/libvclplug_gtk3lo.so
		want xdotool has_program xdotool
		want x11-xkb-utils has_program setxkbmap
		want xdg-utils has_program xdg-open
		want chromium has_program chromium
		want bubblewrap has_program bwrap
		want socat has_program socat
		want curl has_program curl
		want iproute2 has_program ip
		want nftables test -x /usr/sbin/nft
		want postgresql has_postgres
		want tesseract-ocr has_program tesseract
		want x11vnc has_program x11vnc
		want novnc test -f /usr/share/novnc/core/rfb.js
	fi
	if [[ $purpose == apps ]]; then
		for app in abiword evince firefox-esr gimp gnome-calculator kcalc qt6ct sqlitebrowser xfce4-terminal; do
			want "$app" has_program "$app"
		done
		want qt6-qpa-plugins has_library libQt6XcbQpa.so
		want libreoffice-impress has_program loimpress
		want tk has_program wish
		want default-jdk has_program javac
		want libatk-wrapper-java-jni test -f /usr/share/java/java-atk-wrapper.jar
	fi
}

announce() {
	if (($# > 1)); then
		echo "Will install $1: ${*:2}"
	fi
}

# The OpenAI clients that the server is tested with.
install_clients() {
	local npm_clients=(ai@7.1.5 @ai-sdk/openai@4.0.133 @langchain/core@1.5.1 @langchain/openai@1.8.5 @openai/agents@0.20.0 zod@4.6.7)
	local python_openai=3.76.1 dir=$tools/clients client
	for client in "${npm_clients[@]}"; do
		if ! has_agent "$client" clients; then
			announce "npm packages into $dir" "${npm_clients[@]}"
			mkdir -p "$dir"
			npm install --prefix "$dir" --save-exact --no-audit --no-fund --loglevel=error "${npm_clients[@]}" ||
				fail "npm could not install the clients."
		fi
	done
	if [[ ! -d $dir/python/openai-$python_openai.dist-info ]]; then
		announce "a Python package into $dir/python" "openai==$python_openai"
		rm -rf "$dir/python"
		python3 -m pip install --quiet --target "$dir/python" "openai==$python_openai" || fail "pip could not install openai."
	fi
}

install_packages() {
	has_program apt-get || fail "there is no apt-get here. Install your system's equivalents of: $*"
	local as_root=(env DEBIAN_FRONTEND=noninteractive)
	if ((EUID != 0)); then
		has_program sudo || fail "there is no sudo here. As root, run: apt-get install $*"
		as_root=(sudo "${as_root[@]}")
	fi
	# One unreachable source fails the update, though the install may well succeed.
	"${as_root[@]}" apt-get update -qq || true
	"${as_root[@]}" apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@" >/dev/null ||
		fail "apt-get could not install: $*"
}

install_agents() {
	mkdir -p "$tools/agents"
	npm install --prefix "$tools/agents" --save-exact --no-audit --no-fund --loglevel=error "${agents[@]}" ||
		fail "npm could not install the agents."
}

# Claude's adapter needs Node.js 22, which is later than Debian's.
install_node() {
	if has_program node && node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)'; then
		mkdir -p "$tools/node22/bin"
		ln -sf "$(node -p process.execPath)" "$tools/node22/bin/node"
		return
	fi
	has_program micromamba || fail "Claude's adapter needs Node.js 22 or later. Put it on PATH, or install micromamba."
	micromamba create -q -y -p "$tools/node22" -c conda-forge "nodejs=$node" || fail "micromamba could not install Node.js $node."
}

install_adapters() {
	mkdir -p "$tools/adapters"
	npm install --prefix "$tools/adapters" --save-exact --no-audit --no-fund --loglevel=error "${adapters[@]}" ||
		fail "npm could not install the adapters."
}

[[ $(uname -s) == Linux ]] || fail "a private desktop needs Linux, and this is $(uname -s)."
has_program go || fail "go is not on PATH. Install Go $(awk '$1 == "go" { print $2 }' go.mod) or later."

find_missing
announce "Debian packages, with apt-get" "${missing_packages[@]}"
announce "cua-driver runtimes, with npm pack, into $tools/cua" "${missing_runtimes[@]}"
announce "cua-driver executables, with pip download, into $tools/cua-driver" "${missing_executables[@]}"
announce "npm packages into $tools/agents" "${missing_agents[@]}"
announce "npm packages into $tools/adapters" "${missing_adapters[@]}"
announce "Node.js, unless PATH has it, from conda-forge into $tools/node22" "${missing_node[@]}"

if ((${#missing_packages[@]})); then
	install_packages "${missing_packages[@]}"
fi
if ((${#missing_runtimes[@]})); then
	go run ./internal/cuaruntime/fetch library "$tools" "${missing_runtimes[@]}" || fail "the driver runtime could not be fetched."
fi
if ((${#missing_executables[@]})); then
	go run ./internal/cuaruntime/fetch executable "$tools" "${missing_executables[@]}" || fail "the driver executable could not be fetched."
fi
if ((${#missing_agents[@]})); then
	install_agents
fi
if [[ $purpose == test ]]; then
	install_clients
	scripts/python.sh install || fail "pip could not install the Python client's tools."
fi
if ((${#missing_node[@]})); then
	install_node
fi
if ((${#missing_adapters[@]})); then
	install_adapters
fi
