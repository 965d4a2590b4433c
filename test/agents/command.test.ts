import { expect, test } from 'vitest';
import { oneAgent } from '../support/one-agent.ts';

async function ending(agent_command, turn) {
  const agent = oneAgent('command');
  await agent.start([], { agent_command });
  return agent.turn(turn);
}

test('it gets the brief and its variables, also as a script in /tmp', async () => {
  const agent = oneAgent('command', { under: '/tmp' });
  agent.write({ 'my agent.sh': 'echo "$(cat) $FAK_ASSIGNMENT $FAK_ATTEMPT $FAK_SLOT" > a.txt' });
  await agent.start([], { agent_command: `sh "${agent.root}/my agent.sh"` });
  expect(await agent.turn()).toEqual({ ending: 'finished', message: '' });
  expect(agent.read('a.txt')).toBe('Finish a. a 1 2\n');
});

test.for([
  [
    'its last line that is a JSON object',
    `echo '{"n":1}'; echo '{"n":2}'; echo '{"n"}'; seq 500000; echo '{"n":3}' >&2`,
    '{"n":2}',
  ],
  ['its whole output, if that is one', `printf '{"list": [\\n{"n":1}\\n]}'`, '{"list": [\n{"n":1}\n]}'],
  ['else the end of its output', 'echo All done.', 'All done.'],
])('the message is %s', async ([, command, message]) => {
  expect(await ending(command)).toEqual({ ending: 'finished', message });
});

test('any exit but 0 is its own failure', async () => {
  expect(await ending('echo oops; exit 3')).toEqual({
    ending: 'failed',
    detail: 'The agent command exited with 3.',
    tail: 'oops',
  });
});

test('a reader cannot write', async () => {
  expect(await ending('touch new', { access: 'read' })).toMatchObject({ tail: expect.stringContaining('Read-only') });
});

test('a stop is nobody’s failure', async () => {
  expect(await ending('sleep 100', { signal: AbortSignal.timeout(1) })).toEqual({ ending: 'stopped' });
});
