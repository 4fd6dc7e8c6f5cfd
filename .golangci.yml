version: "2"
linters:
  enable:
    - bodyclose
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - modernize
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 25
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
