import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from 'vitest';
import { layoutFor } from '../../src/view/text-layout.ts';
import { transcriptText } from '../../src/view/transcript.ts';
import { complete, NO_REPAIRS, part, shellWorkers, taskOf, test } from '../support/world.ts';
import { HOSTILE, PIPE, span } from './statuses.ts';

async function transcript(...steps) {
  let text = '';
  for await (const part of transcriptText([{ turn: span({ log_path: 'log' }), steps }], layoutFor(PIPE))) text += part;
  return text;
}

test('steps read as a transcript', async () => {
  const findings = [{ claim: 'It loops.', line: 3 }];
  const text = await transcript(
    { kind: 'thinking', text: 'First the tests.' },
    { kind: 'command', text: `/bin/bash -lc 'npm test'` },
    { kind: 'output', text: '1 failed\n' },
    { kind: 'edit', text: 'src/a.js' },
    { kind: 'message', text: JSON.stringify({ status: 'done', summary: 'Fixed.', files: [], findings }) },
  );
  expect(text).toMatchInlineSnapshot(`
    "── a · worker-1
      ~ First the tests.
      $ npm test
      │ 1 failed
      ± src/a.js
      ● status: done
      ┆ summary: Fixed.
      ┆ findings:
      ┆   - claim: It loops.
      ┆     line: 3
    "
  `);
});

test('each line of a step starts with a sign of ours', async () => {
  const text = await transcript(...['message', 'command', 'output', 'text'].map((kind) => ({ kind, text: HOSTILE })));
  for (const line of text.trimEnd().split('\n').slice(1)) expect(line).toMatch(/^ {2}[●$│┆]\P{Cc}*$/u);
});

test('logs follows a run to its end, and picks out one assignment', async ({ world }) => {
  const gate = createServer().listen(0, '127.0.0.1').unref();
  await once(gate, 'listening');
  const arrival = once(gate, 'connection');
  const { port } = gate.address();
  const waits = `node -e 'require("net").connect(${port}, "127.0.0.1").resume()'`;
  const workers = shellWorkers({ a: `echo a starts; ${waits}; seq 20000; ${complete('a')}`, b: 'echo b starts' });
  await world.init().launch(taskOf([part('a'), part('b')]), workers, NO_REPAIRS, '--allow-port', `${port}`);

  const following = world.ultracode('logs', '--follow');
  const followingJson = world.ultracode('logs', '--follow', '--json');
  await new Promise((seen) => following.child.stdout.on('data', (text) => text.includes('│ a starts') && seen()));
  const [held] = await arrival;
  held.end();
  const { stdout, code } = await following;
  expect(code).toBe(0);
  expect(stdout.match(/^ {2}│ \d+$/gm)).toHaveLength(20_000);
  expect(stdout.match(/^── rejected \(no_effect\)/gm)).toHaveLength(1);

  const asJson = await followingJson;
  const lines = asJson.stdout.trimEnd().split('\n');
  expect(lines.filter((line) => /^\d+$/.test(JSON.parse(line).text))).toHaveLength(20_000);
  expect(asJson.code).toBe(0);
  expect(await world.ultracode('logs', '--follow', '--json', '--assignment', 'lead')).toMatchObject({
    code: 0,
    stdout: '',
  });

  const [steps, unknown] = await Promise.all(
    ['b', 'c'].map((id) => world.ultracode('logs', '--json', '--assignment', id)),
  );
  expect(steps.json.steps).toMatchObject([
    { assignment: 'b', attempt: 1, kind: 'text', text: 'b starts' },
    { assignment: 'b', kind: 'rejected' },
  ]);
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('It has a, b.') });

  const abandoned = world.ultracode('logs');
  abandoned.child.stdout.destroy();
  expect(await abandoned).toMatchObject({ code: 0, stderr: '' });
});
