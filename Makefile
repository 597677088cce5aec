# Shortcuts over CMake's presets. ARGS goes to the program, as in: make run ARGS=--full
.PHONY: run test build setup test-slow sanitize lint clean

run: build
	build/bin/matdyno run $(ARGS)

test: build
	ctest --preset release

test-slow: build
	ctest --preset slow

build: setup
	cmake --preset release
	cmake --build --preset release

setup:
	scripts/setup

sanitize: setup
	cmake --preset sanitize
	cmake --build --preset sanitize
	ctest --preset sanitize

lint: build
	scripts/setup lint
	scripts/lint

clean:
	rm -rf build build-sanitize
