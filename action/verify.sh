#!/usr/bin/env bash
set -euo pipefail

flags=(--base "$BASE" --network setup "--edits-checks=$EDITS_CHECKS" "--allow-unproved=$ALLOW_UNPROVED")
[[ -z $SETUP ]] || flags+=(--setup "$SETUP")
while read -r check; do
  [[ -z $check ]] || flags+=(--check "$check")
done <<<"$CHECKS"

report=$RUNNER_TEMP/fak-verify.md
code=0
node "$GITHUB_ACTION_PATH/bin/fak.js" verify "$CHANGE" "${flags[@]}" --markdown >"$report" || code=$?
[[ -s $report ]] || echo "The change could not be judged. The job's log says why." >"$report"
cat "$report" >>"$GITHUB_STEP_SUMMARY"
verdict=$(head -n 1 "$report" | grep -oiwE 'verified|unverified|refuted' || true)
echo "verdict=${verdict,,}" >>"$GITHUB_OUTPUT"
[[ -z $verdict ]] || echo "$verdict. The job's summary has the tests."
exit "$code"
