name: Install Partita
description: Builds partita from its source, and fetches the project's modules.

inputs:
  repository:
    description: A git URL of Partita
    required: true
  ref:
    description: The tag or commit to build
    required: true

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - shell: bash
      env:
        REPOSITORY: ${{ inputs.repository }}
        REF: ${{ inputs.ref }}
      run: |
        git clone --quiet -- "$REPOSITORY" "$RUNNER_TEMP/partita"
        git -C "$RUNNER_TEMP/partita" checkout --quiet "$REF"
        CGO_ENABLED=0 GOTOOLCHAIN=auto go -C "$RUNNER_TEMP/partita" install ./cmd/partita
        partita get --frozen
