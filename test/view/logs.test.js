import { expect, test } from 'vitest';
import { sheetFor } from '../../src/view/sheet.ts';
import { transcriptText } from '../../src/view/transcript.ts';
import { Desk } from './desk.js';
import { HOSTILE, PIPE, span } from './statuses.js';

async function transcript(...steps) {
  let text = '';
  for await (const part of transcriptText([{ turn: span({ log_path: 'log' }), steps }], sheetFor(PIPE))) text += part;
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

test('logs follows a run to its end, and picks out one assignment', async ({ onTestFinished }) => {
  const desk = new Desk();
  onTestFinished(() => desk.close());
  const task = desk.task(['a', 'b'].map((id) => ({ id, text: 'Write it.', write: [id], checks: [`test -e ${id}`] })));
  const gate = await desk.gate();
  const agent = `echo "$FAK_ASSIGNMENT starts"; [ $FAK_ASSIGNMENT = b ] || { ${gate.wait}; seq 20000; touch a; }`;
  await desk.ultracode(
    ...task,
    '--launch',
    '--max-repairs',
    '0',
    '--backend',
    'command',
    ...gate.flags,
    '--agent-command',
    agent,
  );

  const following = desk.ultracode('logs', '--follow');
  for await (const line of following.iterable()) if (line === '  │ a starts') gate.open();
  const { stdout, exitCode } = await following;
  expect(exitCode).toBe(0);
  expect(stdout.match(/^ {2}│ \d+$/gm)).toHaveLength(20_000);
  expect(stdout.match(/^── rejected \(no_effect\)/gm)).toHaveLength(1);

  const [steps, unknown] = await Promise.all(
    ['b', 'c'].map((id) => desk.ultracode('logs', '--json', '--assignment', id)),
  );
  expect(steps.stdout.split('\n').map((line) => JSON.parse(line))).toMatchObject([
    { assignment: 'b', attempt: 1, kind: 'text', text: 'b starts' },
    { assignment: 'b', kind: 'rejected' },
  ]);
  expect(unknown).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('It has a, b.') });

  const abandoned = desk.ultracode('logs');
  abandoned.stdout.destroy();
  expect(await abandoned).toMatchObject({ exitCode: 0, stderr: '' });
});
