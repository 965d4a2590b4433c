# Copy to .github/workflows/fak.yml. It gives a task to the fleet, and opens a pull request if the result is verified.
# It needs the secret OPENAI_API_KEY, and "Allow GitHub Actions to create and approve pull requests" in the settings.
name: fak
on:
  workflow_dispatch:
    inputs:
      task: { description: What to do, required: true }
      check: { description: "A command that must pass on the result (default: the project's tests)" }
permissions:
  contents: write
  pull-requests: write
jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      BRANCH: fak/run-${{ github.run_id }}-${{ github.run_attempt }}
      # Through the environment, so that the shell never reads the inputs as code.
      TASK: ${{ inputs.task }}
      CHECK: ${{ inputs.check }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - name: Install the project, Codex and fak
        # Set the variable FAK_PACKAGE to the URL of fak's tarball or of its git repository.
        env: { FAK_PACKAGE: '${{ vars.FAK_PACKAGE }}' }
        run: |
          npm ci
          npm install --global @openai/codex "$FAK_PACKAGE"
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the task
        env: { CODEX_API_KEY: '${{ secrets.OPENAI_API_KEY }}' }
        run: fak run --task-text="$TASK" ${CHECK:+"--check=$CHECK"} --base HEAD --branch "$BRANCH" --max-tokens 500k
      - name: Write the report
        if: always()
        run: fak report --format md | tee "$RUNNER_TEMP/body.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Open the pull request
        env: { GH_TOKEN: '${{ github.token }}' }
        run: |
          gh auth setup-git
          git push origin "$BRANCH"
          gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "${TASK:0:70}" --body-file "$RUNNER_TEMP/body.md"
