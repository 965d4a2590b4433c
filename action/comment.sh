#!/usr/bin/env bash
# Writes the report to this job's own comment on the pull request, or to a new one.
set -euo pipefail

mark="<!-- fak verify: $GITHUB_JOB -->"
body=$RUNNER_TEMP/fak-comment.md
{
  echo "$mark"
  cat "$RUNNER_TEMP/fak-verify.md" 2>/dev/null || echo "The change could not be judged. The job's log says why."
} >"$body"

write() {
  local comments id
  comments=$(gh pr view "$NUMBER" --repo "$GITHUB_REPOSITORY" --json comments) || return
  # Anyone can copy the mark, and other actions write under the same name, so both have to match.
  id=$(MARK=$mark node -p 'JSON.parse(fs.readFileSync(0)).comments
    .findLast((each) => each.viewerDidAuthor && each.body.startsWith(process.env.MARK))?.url.split("-").at(-1) ?? ""' <<<"$comments")
  if [[ -n $id ]]; then
    gh api --silent --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" --field "body=@$body"
  else
    gh api --silent --method POST "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --field "body=@$body"
  fi
}

write || echo "::warning::The comment was not written. It needs 'pull-requests: write', which a fork's pull_request run never has."
