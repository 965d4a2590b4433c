import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startRig } from './rig.ts';

const NO_PROVIDER = {};
const call = (command) => JSON.stringify({ tool_name: 'Bash', tool_input: { command } });
const runHook = ({ hookCommand }, input) =>
  execa('/bin/sh', ['-c', hookCommand], {
    input,
    reject: false,
    extendEnv: false,
    env: { NODE_OPTIONS: '--no-such-flag' },
  });

test('the hook allows and denies, and records each call without its arguments', async () => {
  const rig = await startRig();
  const agent = rig.admit(NO_PROVIDER);
  expect(await runHook(agent, call(`echo private ${'x'.repeat(300_000)}`))).toMatchObject({ exitCode: 0, stdout: '' });
  expect(await runHook(agent, call('sudo true'))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"sudo"'),
  });
  const log = readFileSync(rig.auditPath, 'utf8');
  expect(
    log
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { kind: 'DECIDE', tool: 'Bash', trace_id: 'worker-1/a/1', verdict: 'ALLOW' },
    { kind: 'DENY', verdict: 'DENY', reason: 'POLICY_BLOCK', by: 'policy:sudo' },
  ]);
  expect(log).not.toContain('private');
  expect(rig.events).toMatchObject([{ type: 'tool_denied', tool: 'Bash', rule: 'sudo' }]);
});

test('the hook denies what it cannot read, cannot record or cannot ask about', async () => {
  const rig = await startRig();
  const agent = rig.admit(NO_PROVIDER);
  expect((await runHook(agent, 'not json')).exitCode).toBe(2);
  await rig.gateway.close();
  expect(await runHook(agent, call('ls'))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('could not judge'),
  });
  const append = () => {
    throw new Error('ENOSPC');
  };
  const full = await startRig({ audit: { append, recent: () => [] } });
  expect((await runHook(full.admit(NO_PROVIDER), call('ls'))).exitCode).toBe(2);
});
