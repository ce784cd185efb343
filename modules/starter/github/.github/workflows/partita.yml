# Pull requests are checked and get their diff as a comment. A merge applies what has changed, in each environment.
# Set the repository variable PARTITA_REPOSITORY to a git URL of Partita, and PARTITA_REF to the tag or commit to build.
# Give each environment a ledger block, and its secrets under the GitHub environment of the same name, with required reviewers for prod.
name: partita

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      to:
        description: Promote to
        type: choice
        options: [test, prod]
      name:
        description: One job or sequence; all if empty
        type: string

permissions:
  contents: read

jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/partita
        with:
          repository: ${{ vars.PARTITA_REPOSITORY }}
          ref: ${{ vars.PARTITA_REF }}
      - run: partita fmt --check
      - run: partita validate
      - run: partita test
      - name: Diff
        if: ${{ !cancelled() }}
        shell: bash
        run: partita diff HEAD^1 --data --format markdown | tee -a "$GITHUB_STEP_SUMMARY" > "$RUNNER_TEMP/diff.md"
      - name: Comment
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/diff.md"

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    strategy:
      max-parallel: 1
      matrix:
        environment: [dev, test, prod]
    environment: ${{ matrix.environment }}
    env:
      ENVIRONMENT: ${{ matrix.environment }}
      BEFORE: ${{ github.event.before }}
      LEDGER_PASSWORD: ${{ secrets.LEDGER_PASSWORD }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/partita
        with:
          repository: ${{ vars.PARTITA_REPOSITORY }}
          ref: ${{ vars.PARTITA_REF }}
      - name: Plan and apply what has changed
        if: matrix.environment == 'dev' || hashFiles(format('releases/{0}.pin', matrix.environment)) != ''
        run: |
          partita plan --env "$ENVIRONMENT" --changed-since "$BEFORE" --out "$RUNNER_TEMP/changes.plan"
          partita apply --env "$ENVIRONMENT" "$RUNNER_TEMP/changes.plan"

  promote:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    environment: ${{ inputs.to }}
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: ./.github/actions/partita
        with:
          repository: ${{ vars.PARTITA_REPOSITORY }}
          ref: ${{ vars.PARTITA_REF }}
      - name: Open a pull request with the pin
        env:
          GH_TOKEN: ${{ github.token }}
          TO: ${{ inputs.to }}
          NAME: ${{ inputs.name }}
          LEDGER_PASSWORD: ${{ secrets.LEDGER_PASSWORD }}
        run: |
          partita promote --to "$TO" --format markdown -- ${NAME:+"$NAME"} > "$RUNNER_TEMP/promotion.md" || { cat "$RUNNER_TEMP/promotion.md"; exit 1; }
          git switch --create "promote-$TO-$GITHUB_RUN_ID"
          git add releases
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com" commit --message "Promote ${NAME:-everything} to $TO"
          git push --set-upstream origin HEAD
          gh pr create --title "Promote ${NAME:-everything} to $TO" --body-file "$RUNNER_TEMP/promotion.md"
