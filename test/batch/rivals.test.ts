import { expect } from 'vitest';
import { replies, startProvider } from '../gateway/rig.ts';
import { accepts } from '../support/model.ts';
import { killedAfter } from '../support/stops.ts';
import { complete, eventually, expectOutcome, NO_REPAIRS, test } from '../support/world.ts';
import { startService, suite, writes } from '../verify/tests/calc.ts';

const byRival = (...scripts) => [
  '--agent-command',
  `case $FAK_RIVAL in\n${scripts.map((script, at) => `${at + 1}) ${script}\n;;`).join('\n')}\nesac`,
];
const TASK = ['Complete a.', '--check', 'sh check.sh a', '--json', ...NO_REPAIRS];
const column = ({ rivals }, key) => rivals.map((rival) => rival[key]);
const branches = (world) => world.git('for-each-ref', '--format=%(refname:short)', 'refs/heads/fak');

test("the winner passes the most of the rivals' tests, without copies and tests of own names", async ({ world }) => {
  world.init({
    'src/calc.js': 'exports.add = (a, b) => Math.abs(a) + Math.abs(b);\n',
    'test/calc.test.js': `const { test } = require('node:test'), { equal } = require('node:assert'), calc = require('../src/calc.js');
test('negative', () => equal(calc.add(-1, 2), 1));\n`,
  });
  const changes = (product, tests) =>
    [
      `echo '${product}' > src/calc.js`,
      ...Object.entries(tests).map(
        ([name, args]) => `echo "test('${name}', () => equal(${args}));" >> test/calc.test.js`,
      ),
    ].join('\n');
  const copy = 'calc.add(-5, 1), -4';
  const agents = byRival(
    changes('exports.add = (a, b) => a + Math.abs(b); exports.signOf = Math.sign;', {
      one: copy,
      two: copy,
      three: copy,
      sign: 'calc.signOf(-3), -1',
    }),
    // Each of the two is wrong where the other is right, and this one has the larger diff.
    changes(`${'// More lines.\n'.repeat(5)}exports.add = (a, b) => (a === -5 ? 0 : a + b);`, {
      second: 'calc.add(1, -3), -2',
      both: 'calc.add(-2, -3), -5',
    }),
  );
  const flags = ['--check', 'node test/calc.test.js', '--best-of', '2', '--json', ...agents];
  const status = expectOutcome(await world.ultracode('run', 'Fix add.', ...flags), 'verified');
  expect(status.choice).toMatchObject({
    why: "Rival 2 was chosen: it passes 2 of the rivals' 3 proving tests, and the next best passes 1.",
    tests: { counted: 3, copies: 2, unfit: 1 },
  });
  expect(status.rivals).toMatchObject([
    { chosen: false, tests_failing: ['test/calc.test.js: second', 'test/calc.test.js: both'] },
    { chosen: true, proof: 'check', ref: `refs/heads/fak/${status.run_id}`, commit: status.result.commit },
  ]);
  expect(branches(world)).toBe(`fak/${status.run_id}`);
  expect(world.git('show', `${status.rivals[0].ref}:src/calc.js`)).toContain('signOf');
  const { stdout: report } = await world.ultracode('report');
  expect(report).toMatch(/Rival 1<.*signOf.*Rival 2<.*Chosen.*More lines/s);
});

test('a comparison starts again if the surroundings change under it', async ({ world, onTestFinished }) => {
  // Rival 2 fails rival 1's test until a program is installed, which happens between the two runs of it.
  const service = await startService(onTestFinished, (rival, count) => {
    if (rival === '2' && count === 2) world.write({ '../bin/installed': '' });
    return rival === '1' || (rival === '2' && count > 2);
  });
  world.init({ 'src/calc.js': '', 'test/calc.test.js': suite({}), '../bin/first': '' });
  world.env.PATH += `:${world.root}/bin`;
  const rival = (number, body) =>
    `echo 'exports.rival = ${number}' > src/calc.js; ${writes('test/calc.test.js', suite({ [`of ${number}`]: body }))}`;
  const agents = byRival(rival(1, service.assertion('String(calc.rival)')), rival(2, 'assert(calc.rival);'));
  const flags = ['--check', 'node test/calc.test.js', '--best-of', '2', '--json', service.flags, agents];
  const status = expectOutcome(await world.ultracode('run', 'Number it.', ...flags), 'verified');
  expect(column(status, 'tests_passed')).toEqual([2, 2]);
});

test('a contest survives a kill, relays a message, ends at the first, and goes on as its winner', async ({ world }) => {
  world.init();
  const answered = `grep -q 'Use ready' || { echo '{"status": "blocked", "summary": "Which word?"}'; exit; }`;
  const winner = `if [ $FAK_ASSIGNMENT = single ]; then ${answered}; ${complete('a')}; else ${complete('b')}; fi`;
  const agents = byRival('echo half > parts/a; sleep 600', winner, 'echo no > parts/a');
  const flags = ['--task-text', ...TASK, '--best-of', '3', '--first', '--launch', ...agents];
  const { run_id } = (await world.ultracode(...flags)).json.launch;
  const asking = await eventually(async () => {
    const now = await world.status();
    return (
      now.assignments[0]?.state === 'working' && column(now, 'state').join() === 'running,finished,finished' && now
    );
  });
  expect(asking).toMatchObject({
    run_id,
    state: 'running',
    assignments: [{ id: 'rival-1' }, { reason: 'blocked' }, { state: 'rejected' }],
  });

  process.kill(asking.supervisor_pid, 'SIGKILL');
  const cancelled = (await world.ultracode('cancel', '--json')).json;
  expect([cancelled.stopped, column(cancelled, 'stopped')]).toEqual(['cancelled', ['cancelled', null, null]]);
  const resumed = await world.ultracode('resume', '--assignment', 'rival-2', '--message', 'Use ready.', '--json');
  const status = expectOutcome(resumed, 'verified');
  expect([status.run_id, status.choice.why, column(status, 'state')]).toEqual([
    run_id,
    'Rival 2 was chosen: it was the first to be verified.',
    ['stopped', 'finished', 'finished'],
  ]);

  const more = (await world.ultracode('resume', '--message', 'Complete b too.', '--json')).json;
  expect([more.run_id, more.result.ref, column(more, 'chosen')]).toEqual([
    run_id,
    status.result.ref,
    [false, true, false],
  ]);
  expect([branches(world), world.git('show', `fak/${run_id}:parts/b`)]).toEqual([`fak/${run_id}`, 'ready']);
  expect((await world.ultracode('list', '--json')).json.runs).toMatchObject([{ run_id, ref: more.result.ref }]);
  expect((await world.ultracode('land', '--json')).json).toMatchObject({ run_id, landed: { onto: 'main' } });
  expect((await world.ultracode('clean', '--json')).json).toMatchObject({ cleaned: [run_id], kept: [] });
  expect(world.git('for-each-ref', 'refs/fak/orch-*/**')).toBe('');
});

test('rivals stop together at one cap, and a correction gives all of them another chance', async ({ world }) => {
  world.init();
  const provider = await startProvider(replies({ input: 1000, output: 0 }));
  const ask = `node -e 'fetch(process.env.OPENAI_BASE_URL + "/responses", { method: "POST", body: "{}" }).then((r) => r.text())'`;
  const agent = `if [ $FAK_ATTEMPT$FAK_RIVAL = 22 ]; then ${complete('a')}; else ${ask}; ${ask}; echo no >> parts/a; fi`;
  const flags = ['--agent-command', agent, '--upstream', provider.url, '--best-of', '2', '--max-tokens', '1000'];
  const capped = expectOutcome(await world.ultracode('run', ...TASK, ...flags), 'unverified');
  expect([capped.stopped, capped.budget.counted_tokens]).toEqual(['token_cap', provider.requests.length * 1000]);
  expect(capped.outcome.next).toContain(`resume ${capped.run_id} --max-tokens`);

  const none = expectOutcome(await world.paste(`${capped.outcome.next} --json`), 'refuted');
  expect([column(none, 'chosen'), branches(world)]).toEqual([[false, false], '']);
  const status = expectOutcome(await world.paste(`${none.outcome.next} --json`), 'verified');
  expect([column(status, 'chosen'), branches(world)]).toEqual([[false, true], `fak/${status.run_id}`]);
  expect(status.budget).toMatchObject({ max_tokens: 500_000, counted_tokens: provider.requests.length * 1000 });
  expect(new Set(provider.requests.map(({ headers }) => headers['x-fak-rival']))).toEqual(new Set(['1', '2']));
});

test('the reviewer decides a tie, before the size of the diff', async ({ world }) => {
  world.init();
  const prefers = { reply: { best: 1, reason: 'It has a note.' } };
  const review = ({ body }) => (JSON.stringify(body).includes('# Rival 2') ? prefers : accepts);
  const model = await world.model({ reviewer: [review] });
  const agents = byRival(`${complete('a')}; echo note >> parts/a`, complete('a'));
  const flags = ['--rival', 'command', '--rival', 'command', ...model.flags, ...agents];
  const status = expectOutcome(await world.ultracode('run', ...TASK, ...flags), 'verified');
  expect([column(status, 'chosen'), status.choice.review]).toEqual([[true, false], 'It has a note.']);
  expect([model.requests.length, status.budget.counted_tokens, status.guard.forwarded]).toEqual([3, 330, 3]);
});

/** The lines of all three journals, and then those between the choice and the end. */
const KILLS = [...Array.from({ length: 32 }, (_, at) => ['', at + 1]), ['chosen', 1], ['finished', 3]];

test.for(process.env.EVERY_KILL ? KILLS : KILLS.slice(-1))(
  'a kill after the line %j of a contest changes nothing in the end',
  async ([type, nth], { world }) => {
    world.init();
    const agents = byRival(`${complete('a')}; echo more >> parts/a`, complete('a'));
    await killedAfter(world, { type, nth }, 'run', TASK, '--best-of', '2', agents);
    const status = expectOutcome(await world.ultracode('resume', '--json'), 'verified');
    expect([column(status, 'chosen'), status.assignments[0].attempts]).toEqual([[false, true], 1]);
    expect([branches(world), world.git('show', `${status.result.ref}:parts/a`)]).toEqual([
      `fak/${status.run_id}`,
      'ready',
    ]);
  },
);
