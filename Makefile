# Programs that .ci/install fetches without root live in .tools.
TOOLS := PATH="$(CURDIR)/.tools/golangci-lint/bin:$$PATH:$(CURDIR)/.tools/redis-server/bin:$(CURDIR)/.tools/mailpit/bin:$(CURDIR)/.tools/postgresql/bin:$(CURDIR)/.tools/jaeger/bin"

# The linter caches findings by content but with their paths, so a cache shared
# with another checkout reports that checkout's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: help test test-browser test-jaeger lint build bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

test: ## Run every test with the race detector; installs redis-server, mailpit and PostgreSQL if they are missing
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash .ci/install mailpit
	@$(TOOLS) bash .ci/install postgres
	@$(TOOLS) go test -race ./...

test-browser: ## Check the queue monitor in headless Chromium; installs it if it is missing
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash .ci/install chromium
	@$(TOOLS) go test -race -tags browser -run Browser ./test

test-jaeger: ## Check a run's trace in Jaeger; builds it, which takes minutes, if it is missing
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash .ci/install jaeger
	@$(TOOLS) go test -race -tags jaeger -run Jaeger ./test

lint: ## Run go vet and golangci-lint on both modules; installs the linter if it is missing
	@$(TOOLS) bash .ci/install golangci-lint
	go vet ./...
	go vet -C bench ./...
	@$(TOOLS) golangci-lint run ./...
	@cd bench && $(TOOLS) golangci-lint run ./...

build: ## Build stride, scheduler and worker into bin/
	go build -o bin/ ./cmd/...

BENCH ?= -p "stride stride-always goworkflows" -w "purchase chain10"

bench: ## Compare Stride with its peers; BENCH holds the flags of bench/run.sh
	@$(TOOLS) bash .ci/install redis-server
	@$(TOOLS) bash bench/run.sh $(BENCH)
