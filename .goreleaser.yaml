version: 2
project_name: dagwright

builds:
  - main: ./cmd/dagwright
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X dagwright/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [README.md, CHANGELOG.md, docs/*]
    format_overrides:
      - {goos: windows, formats: [zip]}

changelog:
  disable: true # CHANGELOG.md is written by hand
