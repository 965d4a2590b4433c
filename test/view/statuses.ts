import { Status } from '../../src/status/schema.ts';
import { TestList } from '../../src/verify/records.ts';

export const PIPE = { isTTY: false };
export const terminal = (columns) => ({ isTTY: true, columns, hasColors: () => false });

/** Text that tries each way out of a terminal line, a page and a pull request's body. */
export const HOSTILE = [
  '\u001b]0;title\u0007\u001b[2J\u009b31m\r\u202e',
  'FORGED verified',
  '</pre></title></svg></details><img src=x onerror=alert(1)><script>alert(1)</script>"\'',
  '```',
  '| a | b | \\| ![x](https://example.invalid/x.png) www.example.invalid a@example.invalid @octocat Fixes #12 ##[error]',
].join('\n');

export function assignment(id, more) {
  return {
    id,
    text: `Implement ${id}.`,
    write: [`src/${id}.js`],
    after: [],
    role_id: 'worker-1',
    attempts: 1,
    state: 'accepted',
    reason: null,
    detail: null,
    tail: null,
    proof: 'check',
    claim: { status: 'done', summary: `Implemented ${id}.`, files: [`src/${id}.js`], findings: [] },
    changed: [`src/${id}.js`],
    ref: `refs/fak/orch-1/effects/${id}/1`,
    commit: 'c'.repeat(40),
    backend: 'codex',
    model: 'scripted',
    counted_tokens: 3200,
    elapsed_ms: 12_000,
    action: null,
    ...more,
  };
}

export const rejected = (id, more) =>
  assignment(id, {
    state: 'rejected',
    proof: null,
    reason: 'check_failed',
    detail: 'Its check fails.',
    tail: 'expected 5\ngot 4',
    ...more,
  });

export function span(more) {
  const turn = { role_id: 'worker-1', assignment: 'a', attempt: 1, cause: 'first', start_ms: 0, end_ms: 1000 };
  return { ...turn, reason: null, detail: null, claim: null, log_path: null, ...more };
}

export function check(more) {
  return {
    command: 'npm test',
    assignment: null,
    source: 'task',
    base: 'failed',
    result: 'passed',
    log_path: null,
    ...more,
  };
}

/** A check's tests, with all lists empty but those given. */
export function tests(more) {
  const lists = Object.fromEntries(TestList.options.map((list) => [list, []]));
  return { runner: 'node:test', passed: 3, failed: 0, skipped: 0, ...lists, omitted: {}, ...more };
}

const TOKENS = { counted_tokens: 21_400, input_tokens: 30_000, cached_input_tokens: 10_000, output_tokens: 1400 };
export const BUDGET = { max_tokens: 65_536, ...TOKENS, overshoot_tokens: 0, metering: 'exact' };
const STAGES = { effect_readback: 'passed', independent_witness: 'passed', reconciliation: 'passed' };
const OUTCOME = {
  verdict: 'verified',
  reason: '`npm test` went from red to green.',
  proof: 'check',
  next: { action: 'list' },
  ...STAGES,
};

export function status(more) {
  return Status.parse({
    schema: 'fak.codex_orchestration_status.v1',
    session_id: 'orch-1',
    run_id: 'orch-0123456789abcdef01234567',
    launched_at: '2026-08-20T12:00:00.000Z',
    requested_profile: 'ultracode',
    resolved_profile: 'ultracode',
    work_class: 'grind',
    state: 'complete',
    running: 0,
    completed: 1,
    exited: 0,
    outcome: OUTCOME,
    workers: [],
    task: { id: 'task', text: 'Finish the modules.' },
    phase: null,
    elapsed_ms: 42_000,
    stopped: null,
    stop_tail: null,
    assignments: [assignment('a')],
    messages: [],
    checks: [check()],
    review: 'It does what the task asks.',
    findings: [],
    summary: null,
    result: { ref: 'refs/heads/fak/orch-1', commit: 'a'.repeat(40), base: 'b'.repeat(40) },
    landed: null,
    budget: BUDGET,
    roles: [{ role_id: 'worker-1', models: ['scripted'], ...TOKENS }],
    timeline: [span()],
    guard: { forwarded: 7, refused: 0, denied: 0, audit: 'intact', audit_path: null },
    sandbox: true,
    waivers: [],
    waivable: [],
    notices: [],
    warnings: [],
    supervisor_pid: 1,
    journal_path: null,
    ...more,
  });
}

/** A status with `text` wherever an agent, a check or a repository has a say, in `count` assignments of each kind. */
export function saying(text, count = 1) {
  const claim = { status: 'done', summary: text, files: [`${text}x`], findings: [] };
  const said = { text, claim, changed: [text], write: [text], model: text };
  const each = (make) => Array.from({ length: count }, (_, index) => make(index));
  return status({
    outcome: { ...OUTCOME, reason: `Left out ${text}` },
    task: { id: 'task', text },
    phase: { name: 'working', note: text },
    stopped: 'environment',
    stop_tail: text,
    assignments: [
      ...each((index) => assignment(`a${index}`, { ...said, attempts: 2 })),
      ...each((index) => rejected(`b${index}`, { ...said, detail: `${text}.`, tail: text })),
      ...each((index) => assignment(`c${index}`, { ...said, state: 'working', action: text })),
    ],
    checks: each((index) => {
      const named = Object.fromEntries(TestList.options.map((list) => [list, [`${index} ${list} ${text}`]]));
      return check({ command: text, result: 'failed', tail: `${index}\n${text}`, tests: tests(named) });
    }),
    notices: each((index) => `${text} ${index}`),
    review: text,
    findings: each(() => ({ assignment: 'a0', claim: text, path: text, line: 1, quote: text })),
    summary: text,
    roles: [{ role_id: 'worker-1', models: [text], ...TOKENS }],
    timeline: each((index) => span({ assignment: `a${index}`, reason: 'no_effect', detail: text, claim: text })),
    warnings: each(() => ({ code: 'C089', message: text })),
  });
}

export function diffOf(path, lines) {
  const head = [`diff --git a/${path} b/${path}`, `--- a/${path}`, `+++ b/${path}`, `@@ -0,0 +1,${lines.length} @@`];
  return `${[...head, ...lines.map((line) => `+${line}`)].join('\n')}\n`;
}
