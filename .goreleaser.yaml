# goreleaser release --snapshot --clean builds everything in .dist/release. See docs/installing.md.
version: 2
project_name: partita
dist: .dist/release

env:
  - CGO_ENABLED=0

before:
  hooks:
    - rm -rf .dist/manual
    - env SOURCE_DATE_EPOCH={{ .CommitTimestamp }} go run -trimpath ./tests/manual .dist/manual

# partita-verify links DuckDB with cgo, and is built from source where it is wanted.
builds:
  - main: ./cmd/partita
    flags: [-trimpath, -buildvcs=true] # Go takes the version from git
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - { src: .dist/manual/man1/*, dst: man1, strip_parent: true }
      - { src: .dist/manual/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The Partita authors <partita@example.invalid>
    description: |-
      plan and run data integration jobs written in HCL
      Partita replaces IBM DataStage with text. It proves a job's partitioning,
      sort order and reject handling, and runs it on a vectorized engine.
    license: Apache-2.0
    section: database
    mtime: "{{ .CommitDate }}"
    dependencies: [libc6] # which loads ODBC drivers
    recommends: [git, ca-certificates]
    suggests: [libodbc2]
    contents:
      - { src: .dist/manual/man1/*, dst: /usr/share/man/man1/ }
      - { src: .dist/manual/completions/partita.bash, dst: /usr/share/bash-completion/completions/partita }
      - { src: .dist/manual/completions/_partita, dst: /usr/share/zsh/vendor-completions/_partita }
      - { src: .dist/manual/completions/partita.fish, dst: /usr/share/fish/vendor_completions.d/partita.fish }
      - { src: LICENSE, dst: /usr/share/doc/partita/copyright }
      - { src: README.md, dst: /usr/share/doc/partita/README.md }
      - { src: docs, dst: /usr/share/doc/partita/docs, type: tree }

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# Nothing is published from here.
release:
  disable: true
