# Each target installs what it lacks, and says so first. See .ci/setup.

# All targets compile as .ci/dist does, and so share Go's cache. Only the menu bar of macOS and the race detector need cgo.
MAC := $(filter Darwin,$(shell uname))
export GOFLAGS += -trimpath
export CGO_ENABLED := $(if $(MAC),1,0)
# -race also checks every unsafe pointer, which makes SQLite, being translated C, several times slower.
RACED = CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go $1 -race -gcflags=modernc.org/...=-d=checkptr=0
LINT := .tools/golangci-lint

AREAS := $(patsubst e2e/%/all.js,%,$(wildcard e2e/*/all.js))

.PHONY: run build test check e2e lint clients bench soak dist

run: build
	@.ci/setup browser
	bin/tabwarden run

build:
	@.ci/setup go
	go build -o bin/tabwarden ./cmd/tabwarden

# RACE=1 runs the Go tests with the race detector, and RACE=all the agent under the browser tests too.
test: check e2e

# Many tests wait for the disk or for a process, so more packages run at once than there may be cores. `make lint` vets.
check: node_modules
	@.ci/setup go browser desktop
	$(if $(RACE),$(call RACED,test),go test) -p 4 -vet=off ./...
	node --test --test-reporter=spec extension/test/*.test.js

# The browser tests. AREA=sites runs just that folder of e2e. On Linux each area has a screen of its own, so two run at once.
AT_ONCE ?= $(if $(MAC),1,2)
e2e: node_modules
	@$(if $(filter-out $(AREAS),$(AREA)),$(error There is no area "$(AREA)". The areas are: $(AREAS)))
	@.ci/setup go browser desktop
	$(if $(filter all,$(RACE)),$(call RACED,build),go build) -o bin/tabwarden-test ./cmd/tabwarden
	TABWARDEN_BINARY=$(CURDIR)/bin/tabwarden-test node --test --test-concurrency=$(AT_ONCE) --test-timeout=1500000 --test-reporter=spec $(patsubst %,e2e/%/all.js,$(or $(AREA),$(AREAS)))

lint: node_modules $(LINT)
	$(LINT) run
	.ci/vet-darwin
	npx eslint --config .ci/eslint.config.js .
	npx tsc --checkJs --project extension
	npx tsc --checkJs --project agent/chat
	npx tsc --checkJs --project agent/ui/dashboard
	go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

# Well-known clients, each unmodified. They have packages of their own, and need a newer Node.
clients: build node_modules e2e/stock/node_modules
	@.ci/setup browser desktop chromedriver django
	go build -C e2e/stock -o ../../bin/stock/ ./...
	.ci/with-new-node node --test --test-concurrency=1 --test-reporter=spec e2e/stock/*.test.js

# ONLY=calls,connect runs just those measures.
bench: build node_modules
	@.ci/setup browser desktop
	node e2e/bench/main.js $(ONLY)

soak: build node_modules
	@.ci/setup browser desktop
	node e2e/soak/main.js --minutes $(or $(MINUTES),10) --seed $(or $(SEED),1)

dist:
	@.ci/setup go
	.ci/dist

node_modules: package-lock.json
	@.ci/setup node
	@echo "Installing the pinned test clients and linters with npm."
	npm ci --no-audit --no-fund --loglevel=error
	@touch $@

e2e/stock/node_modules: e2e/stock/package-lock.json
	@.ci/setup node
	@echo "Installing the pinned stock clients with npm."
	.ci/with-new-node npm ci --prefix e2e/stock --no-audit --no-fund --loglevel=error
	@touch $@

$(LINT):
	@echo "Installing golangci-lint into .tools."
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
