PREFIX ?= $(HOME)/.local
GOLANGCI_LINT ?= golangci-lint
export CGO_ENABLED = 0

.PHONY: build install demo test lint bench clean

build:
	go build -trimpath -o bin/surtune ./cmd/surtune

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/surtune "$(DESTDIR)$(PREFIX)/bin/surtune"
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo "Add $(PREFIX)/bin to your PATH." ;; esac

demo: build
	go run -trimpath ./internal/demo bin/surtune examples/quickstart

test:
	go test -trimpath -timeout 30m ./...

lint:
	$(GOLANGCI_LINT) run
	go vet -trimpath ./...

# make bench [NAME='kernel overhead'] [DATA=folder of recorded tables] [SEEDS=30]
SEEDS ?= 30
bench: build
	go run -trimpath ./internal/bench -surtune bin/surtune -data '$(DATA)' -seeds $(SEEDS) $(NAME)

clean:
	rm -rf bin
