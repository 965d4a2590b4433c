#!/usr/bin/env bash
# Finds the two commits to compare. The change is only fetched, so none of its files is ever outside the sandbox.
set -euo pipefail

event() { node -p "JSON.parse(fs.readFileSync(process.env.GITHUB_EVENT_PATH)).$1"; }
fail() {
  echo "$1" | tee "$RUNNER_TEMP/fak-verify.md" "$GITHUB_STEP_SUMMARY" >&2
  exit 1
}

fetch() {
  local header="http.$GITHUB_SERVER_URL/.extraheader" whole=()
  [[ $(git rev-parse --is-shallow-repository) == false ]] || whole=(--unshallow)
  # The empty value drops a header that actions/checkout has stored.
  GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0='' GIT_CONFIG_KEY_1=$header \
    GIT_CONFIG_VALUE_1="Authorization: Basic $(printf 'x-access-token:%s' "$GH_TOKEN" | base64 -w0)" \
    git fetch -q --no-tags --no-recurse-submodules "${whole[@]}" origin "$@"
}

git rev-parse --git-dir >/dev/null 2>&1 || fail 'There is no repository here. Put actions/checkout before this step.'
case $GITHUB_EVENT_NAME in
  pull_request | pull_request_target)
    echo "number=$(event pull_request.number)" >>"$GITHUB_OUTPUT"
    head=$(event pull_request.head.sha)
    fetch "+refs/heads/$(event pull_request.base.ref):refs/fak/action-base" "$head"
    base=$(git rev-parse refs/fak/action-base)
    ;;
  merge_group)
    head=$(event merge_group.head_sha)
    base=$(event merge_group.base_sha)
    fetch "$base" "$head"
    ;;
  *) fail "This action runs on pull_request, pull_request_target and merge_group, and not on $GITHUB_EVENT_NAME." ;;
esac

# A change could choose its checks by starting from an old commit, so it is judged as merged with the branch's tip.
tree=$(git merge-tree --write-tree --no-messages "$base" "$head") ||
  fail 'The change conflicts with its base branch, so it was not judged. Merge or rebase it.'
change=$(git -c user.name=fak -c user.email=fak@localhost commit-tree -m Merge -p "$base" -p "$head" "$tree")
printf 'base=%s\nchange=%s\n' "$base" "$change" >>"$GITHUB_OUTPUT"
