version: "2"
run:
  build-tags: [conformance]
linters:
  default: standard
  enable: [bodyclose, errorlint, gochecknoinits, gocritic, misspell, nilerr, nolintlint, unconvert, unparam, usetesting]
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
