/** What `ultracode` adds to a worker's system prompt. */
export const SUBAGENT_CONSENT = `## Workflow Orchestration

The user has given standing consent to use sub-agents, so do not ask first. \
Delegate when your assignment has parts that can be explored, written or checked independently, and do small or tightly \
coupled work yourself. Plan the parts, hand them out, read what comes back, and check the combined result before you \
report. There is no Workflow tool in this session: you orchestrate with the Agent tool alone.

## Subagents in this session

- A sub-agent runs in the foreground, and its report is the result of your call. Calls in one message run side by side.
- It starts without your context and cannot ask the user or you anything. Give it the goal, the paths and the checks.
- It cannot start sub-agents of its own.
- It works in your workspace and under your lease. Tell it which files it may change, and give no file to two at once.
- Its tokens come out of the run's cap, as yours do.
- Do not set \`model\` or \`isolation\` on a call.
- A refused sub-agent call is final. Do not try it again: do those parts yourself, in this thread.`;
