import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { HOOK_COMMAND, HOOK_URL_VARIABLE } from '../../src/gateway/hook.ts';
import { replies, startProvider, startRig } from './rig.ts';

const call = (command) => JSON.stringify({ tool_name: 'Bash', tool_input: { command } });
const runHook = ({ hookUrl }, input) =>
  execa('/bin/sh', ['-c', HOOK_COMMAND], {
    input,
    reject: false,
    extendEnv: false,
    env: { NODE_OPTIONS: '--no-such-flag', [HOOK_URL_VARIABLE]: hookUrl },
  });

/** An agent that has asked its model once. */
async function workingAgent(rig) {
  const agent = rig.admit(await startProvider(replies()));
  await agent.ask();
  return agent;
}

test('the hook allows and denies, and records each call without its arguments', async () => {
  const rig = await startRig();
  const agent = await workingAgent(rig);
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
      .slice(2)
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { kind: 'DECIDE', tool: 'Bash', trace_id: 'worker-1/a/1', verdict: 'ALLOW' },
    { kind: 'DENY', verdict: 'DENY', reason: 'POLICY_BLOCK', by: 'policy:sudo' },
  ]);
  expect(log).not.toContain('private');
  expect(rig.of('tool_denied')).toMatchObject([{ tool: 'Bash', rule: 'sudo' }]);
});

test('the hook denies what it cannot read, cannot record or cannot ask about', async () => {
  const rig = await startRig();
  const agent = await workingAgent(rig);
  expect((await runHook(agent, 'not json')).exitCode).toBe(2);
  expect((await runHook({}, call('ls'))).exitCode).toBe(2);
  await rig.gateway.close();
  expect(await runHook(agent, call('ls'))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('could not judge'),
  });
  const append = () => {
    throw new Error('ENOSPC');
  };
  const full = await startRig({ audit: { append, recent: () => [] } });
  expect((await runHook(await workingAgent(full), call('ls'))).exitCode).toBe(2);
});

test('a call from an agent that has sent no model request is denied, and shows that it went round the gateway', async () => {
  const agent = (await startRig()).admit(await startProvider(replies()));
  await agent.ask(null, { method: 'GET', path: '/models' });
  expect([(await runHook(agent, call('ls'))).exitCode, agent.bypassed.aborted]).toEqual([2, true]);
});
