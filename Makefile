# Programs that .ci/install fetches without root live in .tools.
TOOLS := PATH="$(CURDIR)/.tools/golangci-lint/bin:$$PATH$(subst $() :,:,$(foreach tool,\
	redis-server mailpit postgresql pgbouncer nodejs jaeger promtool docker-compose kubernetes-client actionlint,:$(CURDIR)/.tools/$(tool)/bin))"

# The linter caches findings by content but with their paths, so a cache shared
# with another checkout reports that checkout's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: help test test-quick test-browser test-jaeger test-deploy test-release chaos chaos-patched fuzz lint console check-console screenshots build dist bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

test: ## Run every test with the race detector; installs the servers that are missing
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash .ci/install mailpit
	@$(TOOLS) bash .ci/install postgres
	@$(TOOLS) bash .ci/install pgbouncer
	@$(TOOLS) bash .ci/install commands
	@$(TOOLS) go test -race ./test ./... # ./test mostly waits, so it starts first

test-quick: ## Run the tests of definitions, rules, actions and the store, without the race detector
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) go test ./internal/testkit/transcript ./internal/step/... ./internal/definition/... ./flow/... ./tasks/... ./breaker/... \
		./internal/jsonx ./internal/action/exec ./internal/store ./examples/...

test-browser: ## Check the console and the queue monitor in headless Chromium; installs it if it is missing
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash .ci/install chromium
	@$(TOOLS) go test -race -tags browser -run Browser ./test ./test/console

test-jaeger: ## Check a run's trace in Jaeger; builds it, which takes minutes, if it is missing
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash .ci/install jaeger
	@$(TOOLS) go test -race -tags jaeger -run Jaeger ./test

test-deploy: ## Check the files in deploy/ with the tools that read them; installs those if they are missing
	@$(TOOLS) bash .ci/install deploy-tools
	@$(TOOLS) go test -C deploy/check -count 1 .

test-release: dist ## Run the demo from an archive of make dist, and from go install of the last commit
	go test -tags release -count 1 ./test/release

SEEDS ?= 1-10
RUNS ?= 20000
CHAOS ?= TestChaos
FUZZTIME ?= 1m

chaos: ## Run real processes under random faults, five seeds at a time; takes SEEDS, RUNS and CHAOS
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) go test ./test -v -count 1 -timeout 0 -parallel 5 -run '^$(CHAOS)$$' -seeds $(SEEDS) -runs $(RUNS)

chaos-patched: ## Run the chaos test with no fencing, to which its checker must object, and with skewed clocks
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) go test ./test -v -count 1 -timeout 0 -run 'FencingIsTakenOut|SkewedClocks' -patched

fuzz: ## Run each fuzz target for FUZZTIME
	@git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|^(.*)/[^/]*:func (Fuzz[A-Za-z0-9]*).*|\1 \2|' | while read -r dir name; do \
		go test ./$$dir -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit 1; done

lint: ## Run go vet and golangci-lint on every module; installs the linter if it is missing
	@$(TOOLS) bash .ci/install golangci-lint
	go vet ./...
	go vet -C bench ./...
	go vet -C deploy/check ./...
	@$(TOOLS) golangci-lint run ./...
	@cd bench && $(TOOLS) golangci-lint run ./...
	@cd deploy/check && $(TOOLS) golangci-lint run ./...

console/node_modules: console/package-lock.json
	@$(TOOLS) bash .ci/install node
	@cd console && $(TOOLS) npm ci --no-audit --no-fund && touch node_modules

console: console/node_modules ## Generate the web console's API types and build it into internal/server/console/dist; commit both
	@cd console && $(TOOLS) npm run generate && $(TOOLS) npm run build

check-console: console/node_modules ## Lint and test the console's source, and check that its committed types and build are current
	@cd console && $(TOOLS) npm run lint && $(TOOLS) npm test
	@cd console && $(TOOLS) npm run build -- --outDir node_modules/.build && diff -rq node_modules/.build ../internal/server/console/dist

screenshots: ## Make the README's pictures of the console again
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash .ci/install chromium
	@$(TOOLS) go test -tags browser -count 1 -run Screenshots ./test/console -images $(CURDIR)/docs/images

build: ## Build stride, scheduler and worker into bin/
	go build -o bin/ ./cmd/...

dist: ## Build an archive for each platform, and their checksums, into dist/
	bash .ci/dist

BENCH ?= -p "stride stride-always goworkflows" -w "purchase chain10"

bench: ## Compare Stride with its peers; BENCH holds the flags of bench/run.sh
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash bench/run.sh $(BENCH)
