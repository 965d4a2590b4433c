import { expect } from 'vitest';
import { taskFromText } from '../../src/plan/task-text.ts';
import { complete, expectOutcome, part, taskOf, test } from '../support/world.ts';

function piping(world, input, ...args) {
  const fak = world.fak(args, { stdio: 'pipe' });
  fak.child.stdin.on('error', () => {}).end(input);
  return fak;
}

test('`run -` gives the agent what was piped in', async ({ world }) => {
  const flags = ['--check', 'sh check.sh a', '--agent-command', `grep -q Teal && ${complete('a')}`, '--json'];
  const status = expectOutcome(await piping(world.init(), 'Paint it Teal.\n', 'run', '-', flags), 'verified');
  expect(status.task.text).toBe('Paint it Teal.');
});

test('stdin and a text file hold the task in words, unless they hold a task file', async ({ world }) => {
  const words = '# Mend it\n\nThis fails:\n\n```yaml\nschema: fak-orchestration-task/1\n```';
  const file = JSON.stringify(taskOf([part('a')]));
  world.write({ 'task.MD': `\ufeff${words.replaceAll('\n', '\r\n')}\r\n`, 'task.txt': file });
  const idOf = async (task, input) =>
    (await piping(world, input, 'ultracode', '--task', task, '--json')).json.resolved.task_id;
  const { id } = taskFromText(words);
  expect([await idOf('task.MD'), await idOf('-', words)]).toEqual([id, id]);
  expect([await idOf('task.txt'), await idOf('-', file)]).toEqual(['parts', 'parts']);
});

test.for([
  [['run', 'task.json'], '', /"task.json" looks like a file's name.*--task task.json/],
  [['split', 'my task'], '', /--task 'my task'/],
  [['bench', '-'], ' \n', /stdin is empty/],
  [['run', '-'], 'assignments: [{id: a}]', /stdin:1: "schema" is missing/],
  [['run', '-'], Buffer.from('Fix it', 'utf16le'), /stdin is not UTF-8/],
  [['run', '-'], 'x'.repeat(2 ** 22 + 1), /stdin is larger than the limit/],
  [['run', '–solo'], '', /"–solo" holds a typographic dash/],
  [['run', '“Fix', 'it”'], '', /needs straight quotes/],
  [['accounts', 'launch', '—max-tokens', '5k'], '', /typographic dash/],
])('what is no task is refused before a launch (case %#)', async ([args, input, message], { world }) => {
  world.write({ 'my task': 'Fix it.' });
  expect(await piping(world, input, args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
