CLAWMCP_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/clawmcp-tools
export CLAWMCP_TOOLS

.PHONY: build test tools interop lint bench proto

build: ## ./clawmcp
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o clawmcp ./cmd/clawmcp

test: ## unit and end-to-end tests; needs Go alone
	go test -count=1 ./...
	cd test/examples && go test -count=1 ./...

tools: ## the real programs that interop, lint and bench run
	test/tools/install

interop: tools ## tests against the real programs
	go test -count=1 -tags interop -timeout 20m ./test/interop/...

lint: tools
	go vet ./...
	$(CLAWMCP_TOOLS)/bin/golangci-lint run
	PATH="$(CLAWMCP_TOOLS)/bin:$$PATH" $(CLAWMCP_TOOLS)/node_modules/.bin/tsc -p test/rig --typeRoots $(CLAWMCP_TOOLS)/node_modules/@types

bench: tools ## clawmcp beside its peers
	go test -count=1 -tags bench -timeout 60m -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x ./test/bench

proto: ## regenerate the plugin contract; needs protoc
	GOBIN=$(CLAWMCP_TOOLS)/bin go install google.golang.org/protobuf/cmd/protoc-gen-go
	GOBIN=$(CLAWMCP_TOOLS)/bin go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.5.1
	cd sdk/proto && PATH="$(CLAWMCP_TOOLS)/bin:$$PATH" protoc --go_out=paths=source_relative:. \
		--go-grpc_out=paths=source_relative:. clawmcp/plugin/v1/*.proto
