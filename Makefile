CLAWMCP_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/clawmcp-tools
export CLAWMCP_TOOLS

.PHONY: build test tools interop lint bench

build: ## ./clawmcp
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o clawmcp ./cmd/clawmcp

test: ## unit and end-to-end tests; needs Go alone
	go test -count=1 ./...

tools: ## the real programs that interop, lint and bench run
	test/tools/install

interop: tools ## tests against the real programs
	go test -count=1 -tags interop -timeout 20m ./test/interop/...

lint: tools
	go vet ./...
	$(CLAWMCP_TOOLS)/bin/golangci-lint run

bench: tools ## clawmcp beside its peers
	go test -count=1 -tags bench -timeout 60m -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x ./test/bench
