# Merge requests are checked and get their diff as a note. A merge applies what has changed, in each environment.
# Set the variable PARTITA_REPOSITORY to a git URL of Partita, PARTITA_REF to the tag or commit to build,
# and GITLAB_TOKEN to a project access token with the api and write_repository scopes.
# Give each environment a ledger block, and scope its secrets to the GitLab environment of the same name. Protect prod, with approvers.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [review, apply, promote]

variables:
  GIT_DEPTH: "0"

default:
  image: golang:1.26
  before_script:
    - git clone --quiet -- "$PARTITA_REPOSITORY" /tmp/partita
    - git -C /tmp/partita checkout --quiet "$PARTITA_REF"
    - CGO_ENABLED=0 GOTOOLCHAIN=auto go -C /tmp/partita install ./cmd/partita
    - partita get --frozen

check:
  stage: review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - partita fmt --check
    - partita validate
    - partita test --junit junit.xml
  artifacts:
    when: always
    reports:
      junit: junit.xml

diff:
  stage: review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - partita diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --data --format markdown > diff.md
  after_script:
    - |
      curl --fail --silent --show-error --output /dev/null --header "PRIVATE-TOKEN: $GITLAB_TOKEN" --data-urlencode body@diff.md \
        "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"

apply:
  stage: apply
  rules:
    - if: $CI_PIPELINE_SOURCE == "push"
  parallel:
    matrix:
      - TO: [dev, test, prod]
  environment: $TO
  resource_group: $TO
  script:
    - if [ "$TO" != dev ] && [ ! -f "releases/$TO.pin" ]; then exit 0; fi
    - partita plan --env "$TO" --changed-since "$CI_COMMIT_BEFORE_SHA" --out /tmp/changes.plan
    - partita apply --env "$TO" /tmp/changes.plan

# To promote one job or sequence, set NAME when you start this.
promote:
  stage: promote
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: true
  parallel:
    matrix:
      - TO: [test, prod]
  environment:
    name: $TO
    action: prepare
  script:
    - partita promote --to "$TO" -- ${NAME:+"$NAME"}
    - git add releases
    - git -c user.name="$GITLAB_USER_NAME" -c user.email="$GITLAB_USER_EMAIL" commit --message "Promote ${NAME:-everything} to $TO"
    - git push --push-option merge_request.create "https://oauth2:$GITLAB_TOKEN@$CI_SERVER_HOST/$CI_PROJECT_PATH.git" "HEAD:refs/heads/promote-$TO-$CI_JOB_ID"
