import { expect, test } from 'vitest';
import { LoopWatch, MAX_REPEATS } from '../../src/agents/loop-watch.ts';

const ran = (command, output = 'same') => [
  { kind: 'command', text: command },
  { kind: 'output', text: output },
];

test.for([
  ['one command with one output', MAX_REPEATS, () => ran('ls'), 'ls'],
  [
    'the same with other words in between',
    MAX_REPEATS,
    (at) => [{ kind: 'message', text: `${at}` }, ...ran('ls')],
    'ls',
  ],
  ['one repeat fewer', MAX_REPEATS - 1, () => ran('ls'), undefined],
  ['an output that changes', 100, (at) => ran('git bisect good', `${at} left`), undefined],
  ['commands that change', 100, (at) => ran(`touch ${at}`), undefined],
  ['an edit before each', 100, () => [{ kind: 'edit', text: 'update a.js' }, ...ran('npm test')], undefined],
  ['polling', 100, () => ran('sleep 5; cat build.log'), undefined],
])('whether an agent is stuck: %s', ([, times, stepsOf, stuckOn]) => {
  const watch = new LoopWatch();
  for (let at = 0; at < times; at++) for (const step of stepsOf(at)) watch.take(step);
  expect(watch.stuckOn).toBe(stuckOn);
});
