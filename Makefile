# Run `make` for the list of targets.

# Where `make tools` puts the driver runtimes and the npm packages.
DESKHAND_TOOLS ?= .tools
override DESKHAND_TOOLS := $(if $(filter /%,$(firstword $(DESKHAND_TOOLS))),,$(CURDIR)/)$(DESKHAND_TOOLS)
export DESKHAND_TOOLS

# Default: the version that Go records from the tag or the commit.
VERSION =
# Said outright, since GOFLAGS may turn it off, and a checkout that git distrusts would fail the build.
BUILDVCS = -buildvcs=$(if $(shell git rev-parse HEAD 2>/dev/null),auto,false)
FUZZTIME ?= 20s
# Two packages at a time: each may run a desktop, a browser or an agent.
TESTFLAGS ?= -race -count=1 -p 2 -timeout 30m
MODULES := . $(patsubst %/go.mod,%,$(wildcard bench/go.mod examples/vendors/go.mod))

.PHONY: help build tools demo fleet-demo fleet-test test drivers surfaces apps clients recipes windows lint cross api soak bench desktops tasks webapps fuzz dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/engine and bin/cuahost
	go build $(BUILDVCS) $(if $(VERSION),-ldflags '-X main.version=$(VERSION)' )-o bin/ ./cmd/...

tools: ## Install what the tests need and this machine lacks
	@scripts/tools.sh test

demo: ## Fill in a real form while the driver is killed and frozen (ARGS='--driver sim' needs no desktop)
	@$(if $(findstring sim,$(ARGS)),,scripts/tools.sh demo)
	@$(MAKE) --no-print-directory build
	bin/engine demo $(ARGS)

fleet-demo: ## Click in a real app through a fleet whose link is cut, and see the click land once
	@scripts/tools.sh demo
	@$(MAKE) --no-print-directory build
	bin/engine demo --fleet $(ARGS)

test: tools build ## Run every test, on the real driver and agents too
	@status=0; for module in $(MODULES); do \
		echo "go -C $$module test $(TESTFLAGS) ./..."; \
		go -C $$module test $(TESTFLAGS) ./... || status=1; \
	done; scripts/python.sh test || status=1; exit $$status

drivers: tools ## Run the real-driver tests on all four drivers, not just two
	DESKHAND_TEST_DRIVERS=all go test $(TESTFLAGS) ./internal/driverclient ./e2e ./sim/soak

surfaces: tools ## Fault every back end at every step, confined and not, and catch broken checks on real apps
	DESKHAND_REAL_TIME=1 go test $(TESTFLAGS) -parallel 4 ./internal/computer/surfacetest
	DESKHAND_REAL_TIME=1 go test $(TESTFLAGS) -run 'Catches/(whatever|whichever|frozen_app)' ./sim/soak

fleet-test: tools ## Soak a small fleet on real desktops too, and catch all four broken fleets
	DESKHAND_REAL_TIME=1 go test $(TESTFLAGS) -run 'InAFleet|Catches/(fence|a_command|lost_reply)' ./sim/soak

clients: tools ## Try the OpenAI clients' retries and a five-minute turn in real time, and the real agents' rare turns and settings
	DESKHAND_REAL_TIME=1 go test $(TESTFLAGS) -run 'TestPopularClients|TestRareTurns|WhateverTheirSettings|BehindAWrapper|LocalProvider' ./server ./actors/internal/turn

apps: tools ## Test on Firefox, Impress, Evince, Swing, Tk, a Qt table and a terminal, which it installs
	@scripts/tools.sh apps
	DESKHAND_TEST_APPS=1 go test $(TESTFLAGS) -parallel 2 -run TestApps ./e2e

recipes: tools ## Install the wheel and the npm package, and run docs/guides/recipes.md in the real hosts
	@scripts/recipes.sh

windows: tools ## Run the portable tests, and a task in Notepad, under Wine
	@scripts/windows.sh

lint: ## Run the pinned golangci-lint, ruff, mypy, eslint and tsc
	@status=0; scripts/lint.sh $(MODULES) || status=1; scripts/python.sh lint || status=1; \
	scripts/eslint.sh scripts/*.mjs server/testdata/clients internal/computer/backend/web/chromium server/internal/page/static || status=1; scripts/tsc.sh || status=1; exit $$status

cross: ## Check that everything compiles for Linux, macOS and Windows
	for os in linux darwin windows; do CGO_ENABLED=0 GOOS=$$os go build ./... || exit; done

api: ## Check that the Go API which each release's manual showed still compiles
	go vet ./scripts/apicheck

soak: build ## Run sessions under injected faults and check the promises (takes ARGS)
	bin/engine soak $(ARGS)

bench: ## Measure, and write bench/out/results.json (takes ARGS)
	cd bench && go run . $(ARGS)

desktops: tools ## Measure private desktops: cold and warm starts, memory, idle CPU (takes ARGS)
	cd bench && go run ./cmd/desktops $(ARGS)

tasks: tools ## Do real tasks in real apps, beside Playwright MCP (takes ARGS)
	@scripts/tools.sh apps
	@scripts/webapps.sh
	cd bench/tasks && go run . $(ARGS)

webapps: tools ## Write seeded text into real editors, work real widgets, and sign in to Gitea with secrets
	@scripts/webapps.sh
	DESKHAND_WEBAPPS=1 go test $(TESTFLAGS) -run TestReal ./internal/computer/backend/web/chromium
	DESKHAND_WEBAPPS=1 go test $(TESTFLAGS) -run SignsInToGitea ./server

fuzz: ## Run each fuzz target for FUZZTIME (20s)
	@scripts/fuzz.sh $(FUZZTIME)

dist: ## Build the archives, wheels and npm packages, and their checksums, in dist/
	@scripts/dist.sh $(or $(VERSION),"$$(go run $(BUILDVCS:auto=true) ./cmd/engine --version | cut -d ' ' -f 2)")

clean: ## Remove what was built; keep the installed tools
	rm -rf bin dist bench/out deskhand-demo.png
