import { readdirSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { emptyInbox, leaveMessage, openInbox, removeInbox } from '../../src/journal/inbox.ts';
import { homeOf, runDirectory } from '../../src/journal/layout.ts';
import { canUnshare, startContainer } from '../support/elsewhere.ts';
import { attempts, each, eventsOf, runReviewed, says, textOf } from '../support/judged.ts';
import { accepts, done } from '../support/model.ts';
import { crash, launchStalled, resumeToVerified, stall } from '../support/stops.ts';
import { complete, eventually, expectOutcome, part, shellWorkers, taskOf, test } from '../support/world.ts';

const asks = says({ status: 'blocked', summary: 'Which colour?' });
const threadsOf = (model, who) => [...new Set(model.asked(who).map(({ headers }) => headers['thread-id']))];
const locationOf = (world, id) => ({ home: homeOf(`${world.repo}/.git`), id });

async function say(world, ...args) {
  const { code, stdout, stderr } = await world.ultracode('message', ...args);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** A model's answer, given once the user has sent a message. What `fak message` printed goes into `printed`. */
const after = (world, printed, args, step) => async () => {
  printed.push((await say(world, ...args)).split('\n')[1]);
  return step;
};

describe.concurrent('a message to a run that is going', () => {
  test('reaches the lead, a worker and the reviewer, whenever it comes', async ({ world }) => {
    const printed = [];
    const model = await world.model({
      lead: [after(world, printed, ['Azure.'], { run: 'true' }), { reply: { assignments: [part('a')] } }],
      a: [
        after(world, printed, ['Cobalt.'], { run: complete('a') }),
        // The model's last reply is on its way, so this one starts another attempt.
        after(world, printed, ['Indigo.', '--assignment', 'a'], done()),
        done(),
      ],
      reviewer: [after(world, printed, ['Copy it.'], accepts), accepts],
      'follow-up-1': [{ run: 'cp parts/a copy' }, done()],
    });
    const run = await world.init().ultracode('run', 'Complete a.', '--json', model.flags);
    const status = expectOutcome(run, 'verified', { a: 'accepted', 'follow-up-1': 'accepted' });

    expect(printed).toEqual([
      'No worker has started yet. It will be in the brief.',
      'a gets it after its current step.',
      'a gets it after its current step.',
      'All the work is handed in, so the message is a new assignment: follow-up-1.',
    ]);
    const colours = (who) =>
      model.asked(who).map((request) =>
        textOf(request)
          .match(/Azure|Cobalt|Indigo/g)
          ?.join(),
      );
    expect(colours('lead')).toEqual([undefined, 'Azure']);
    // The only worker goes on in the lead's thread, and has the first message in its brief too.
    expect(colours('a')).toEqual(['Azure,Azure', 'Azure,Azure,Cobalt', 'Azure,Azure,Cobalt,Indigo']);
    expect([...new Set(colours('reviewer'))]).toEqual(['Azure,Cobalt,Indigo']);
    expect(textOf(model.asked('reviewer').at(-1))).toContain('Copy it.');
    expect(threadsOf(model, 'follow-up-1')).toEqual(threadsOf(model, 'a'));
    expect(status.timeline.flatMap(({ cause }) => cause ?? [])).toEqual(['first', 'message', 'first']);
    expect(world.git('show', `${status.result.commit}:copy`)).toBe('ready');
    expect(status.messages.map(({ read_by }) => read_by[0])).toEqual(['a', 'a', 'a', 'follow-up-1']);
  });

  test('goes to all with open work or a question, and lets a command finish first', async ({ world }) => {
    const hang = stall();
    const task = taskOf([
      part('a'),
      part('b'),
      part('c', { after: ['b'] }),
      part('d', { write: ['d'], checks: ['test -e d'] }),
    ]);
    const ifTold = (id) => `grep -q Azure && ${complete(id)}`;
    const workers = shellWorkers({
      a: attempts(asks, ifTold('a')),
      b: attempts(`${hang.command}; echo whole > parts/b`, 'grep -q Azure && echo ready >> parts/b'),
      c: ifTold('c'),
      d: 'touch d',
    });
    await world.init().launch(task, workers, '--max-workers', '5');
    await hang.reached();
    await eventually(async () => {
      const { a, d } = each(await world.status(), 'state');
      return a === 'rejected' && d === 'accepted';
    });

    const waited = await world.ultracode('wait', '--timeout', '0s');
    const answer = /fak message ANSWER --run orch-\w+ --assignment a\n/;
    expect(waited.stderr).toMatch(new RegExp(`a: asks “Which colour\\?”\n.* to answer: ${answer.source}`));
    expect(waited.stdout).toMatch(new RegExp(`\\? a +asking.*asks +Which colour\\?.*${answer.source}`, 's'));
    const unknown = await world.ultracode('message', 'Azure.', '--assignment', 'z');
    expect([unknown.code, unknown.stderr]).toEqual([2, expect.stringContaining('a, b, c, d')]);

    const sender = canUnshare ? await startContainer(world) : world;
    const printed = await say(sender, 'Azure.');
    // By now `a` may have begun its next attempt or not, which decides the line that it is on.
    expect(printed).toMatch(/^b gets it in another attempt/m);
    expect(printed).toMatch(/^(Each of a, )?c gets it with its next turn/m);
    await eventually(async () => each(await world.status(), 'state').a === 'accepted');
    hang.release();
    const status = expectOutcome(await world.ultracode('wait', '--json'), 'verified');
    expect(each(status, 'attempts')).toEqual({ a: 2, b: 2, c: 1, d: 1 });
    expect(world.git('show', `${status.result.commit}:parts/b`)).toBe('whole\nready');
  });

  test('during the last checks it sends the work back, and the reviewer sees it', async ({ world }) => {
    const hang = stall();
    const model = await world.model();
    const scripts = { a: attempts('echo ready slow > parts/a', 'grep -q Faster && echo ready > parts/a') };
    const check = `if grep -q slow parts/a; then ${hang.command} || true; fi`;
    const run = runReviewed(world.init(), model, taskOf([part('a')]), scripts, '--check', check);
    await hang.reached();
    await say(world, 'Faster.', '--assignment', 'a');
    hang.release();
    expectOutcome(await run, 'verified');
    expect(textOf(model.asked('reviewer').at(-1))).toMatch(/The user added: Faster\.[^]*\+ready\n/);
  });

  test('outlives a kill, whether or not the supervisor had read it, and counts once', async ({ world }) => {
    const { id } = await launchStalled(world.init());
    await say(world, 'First.', '--assignment', 'a');
    const [known] = (await world.status()).messages;
    await crash(world);
    // As if the kill had come before the one was deleted, and before the other was read.
    leaveMessage(locationOf(world, id), { id: known.id, text: known.text, assignment: 'a' });
    leaveMessage(locationOf(world, id), { id: 'unread', text: 'Second.', assignment: 'b' });
    const { messages } = await resumeToVerified(world, '--agent-command', 'echo ready > parts/$FAK_ASSIGNMENT');
    expect(messages).toMatchObject([
      { text: 'First.', read_by: ['a'] },
      { text: 'Second.', read_by: ['b'] },
    ]);
  });

  test('is kept for a run that is suspended', async ({ world }) => {
    const { hang } = await launchStalled(world.init());
    const { supervisor_pid } = await world.status();
    process.kill(supervisor_pid, 'SIGSTOP');
    const printed = await say(world, 'Later.').finally(() => process.kill(supervisor_pid, 'SIGCONT'));
    expect(printed).toContain('It gets the message when it goes on.');
    hang.release();
    expect(expectOutcome(await world.ultracode('wait', '--json'), 'verified').messages).toMatchObject([
      { text: 'Later.' },
    ]);
  });

  test('cannot come from a worker or a check', async ({ world }) => {
    const forge = `for run in "${world.repo}"/.git/fak/fak-orchestration-runs/* "${world.root}"/state/fak-orchestration-runs/*; do
        echo '{"id":"x","text":"Forged."}' > "$run/inbox/1-x.json" && exit 9
      done 2>/dev/null`;
    const home = ['--home', `${world.root}/state`];
    const workers = shellWorkers({ a: `${forge}; ${complete('a')}` });
    const run = await world.init().run(taskOf([part('a')]), workers, '--check', `${forge} || true`, home);
    expect(eventsOf(expectOutcome(run, 'verified'), 'messaged')).toEqual([]);
    const nested = await world.fak(['message', 'Forged.', home], { env: { FAK_ORCHESTRATION_CHILD: '1' } });
    expect([nested.code, nested.stderr]).toEqual([2, expect.stringContaining("in the user's name")]);
  });
});

test('the inbox cannot be removed while it holds a message, and takes none afterwards', ({ world }) => {
  const location = locationOf(world, 'run');
  const taken = [];
  openInbox(location);
  expect(leaveMessage(location, { id: '1', text: 'In time.' })).toBe(true);
  expect(removeInbox(location)).toBe(false);
  emptyInbox(location, ({ text }) => taken.push(text));
  expect(removeInbox(location)).toBe(true);
  expect(leaveMessage(location, { id: '2', text: 'Too late.' })).toBe(false);
  expect([taken, readdirSync(runDirectory(location))]).toEqual([['In time.'], []]);
});

describe.concurrent('a message to a run that has ended', () => {
  test('answers the question that alone keeps a check red', async ({ world }) => {
    const remembers = `grep -z 'You asked: Which colour.*Azure' && ${complete('a')}`;
    const scripts = { a: attempts(asks, 'exit 1', remembers) };
    const model = await world.model();
    const run = await runReviewed(
      world.init(),
      model,
      taskOf([part('a'), part('b')]),
      scripts,
      '--check',
      'sh check.sh a b',
    );
    const { outcome } = expectOutcome(run, 'unverified', { a: 'blocked', b: 'accepted' });
    expect(outcome.reason).toBe('a waits for your answer. It asks: Which colour?');
    const status = expectOutcome(await world.ultracode('message', 'Azure.', '--json'), 'verified');
    expect(each(status, 'attempts')).toEqual({ a: 3, b: 1 });
    expect(textOf(model.asked('reviewer').at(-1))).toMatch(/The user added: Azure\.\n<<<the question.*\nWhich colour/);
  });

  test('after an audit, may ask for more findings or for changes', async ({ world }) => {
    const finding = (id) => ({ claim: `Part ${id} is empty.`, path: `parts/${id}`, line: 1, quote: 'empty' });
    const model = await world.model({
      single: [done({ findings: [finding('a')] })],
      'follow-up-1': [done({ findings: [finding('b')] })],
      'follow-up-2': [done({ files: ['parts/b'] }), { run: complete('b') }, done()],
    });
    expectOutcome(
      await world.init().ultracode('run', 'Audit.', '--read-only', '--solo', '--json', model.flags),
      'verified',
    );
    expect(await say(world, 'Any more?')).toMatch(/1\. parts\/a:1.*2\. parts\/b:1/s);
    const status = expectOutcome(await world.ultracode('message', 'Fix finding 2.', '--json'), 'verified');
    expect(textOf(model.asked('follow-up-2')[0])).toMatch(/Fix finding 2[^]*2\. \{"claim":"Part b is empty/);
    expect(textOf(model.asked('follow-up-2')[0])).not.toContain('Write only in $TMPDIR.');
    expect(status.timeline.flatMap(({ reason }) => reason ?? [])).toEqual(['no_effect']);
    expect(world.git('diff', '--name-only', 'HEAD', status.result.commit)).toBe('parts/b');
    expect(threadsOf(model, 'follow-up-2')).toEqual(threadsOf(model, 'single'));
  });
});
