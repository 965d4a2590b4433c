#!/usr/bin/env bash
set -euo pipefail

if ! command -v bwrap >/dev/null; then
  sudo apt-get update -qq
  sudo apt-get install -y -qq bubblewrap
fi
# Ubuntu forbids the user namespaces that the sandbox is made of.
if [[ $(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]]; then
  sudo sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
fi
# An action is a checkout of fak's source, and its install builds it.
[[ -f $GITHUB_ACTION_PATH/dist/fak.cjs ]] || (cd "$GITHUB_ACTION_PATH" && npm ci --no-audit --no-fund)
