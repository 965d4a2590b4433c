import { getEventListeners, once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, vi } from 'vitest';
import { prepareLaunch } from '../../src/app/launch-request.ts';
import { markNewest, resumeGroup, startGroup } from '../../src/batch/group.ts';
import { runMember } from '../../src/batch/member.ts';
import { readGroup } from '../../src/journal/group.ts';
import { Leases, liveLeases } from '../../src/lease/table.ts';
import { identify } from '../../src/process/identity.ts';
import { newRunId } from '../../src/run/launch.ts';
import { StopController } from '../../src/run/stop-controller.ts';
import { replies, startProvider } from '../gateway/rig.ts';
import { complete, eventually, PARTS, test } from '../support/world.ts';

afterEach(() => vi.unstubAllEnvs());

async function openGroup(world, settings) {
  for (const [name, value] of Object.entries(world.env)) vi.stubEnv(name, value);
  vi.stubEnv('XDG_CACHE_HOME', join(world.home, '.cache'));
  const input = { text: 'Complete a.', skip: ['project', 'user'], onWarning() {} };
  const launch = await prepareLaunch({ ...input, settings: { solo: true, max_repairs: 0, ...settings } });
  const group = await startGroup({ kind: 'wave', launch: { ...launch, directory: world.repo } });
  const member = (item, more) => ({ ...launch, settings: group.settings, id: newRunId(), labels: { item }, ...more });
  return { group, member };
}

const ASK = `node -e 'fetch(process.env.OPENAI_BASE_URL + "/responses", { method: "POST", body: "{}" }).then((r) => r.text())'`;

test('members spend from one cap and from their shares, also after a resume and when resumed alone', async ({
  world,
}) => {
  world.init();
  const provider = await startProvider(replies({ input: 1000, output: 0 }));
  const agent_command = `${ASK}; [ $FAK_ITEM = small ] || ${ASK}; ${complete('a')}`;
  const settings = { agent_command, upstream: provider.url, max_tokens: 3000, task_checks: ['sh check.sh a'] };
  const { group, member } = await openGroup(world, settings);
  const greedy = member('greedy', { settings: { ...group.settings, max_tokens: 1000 } });
  const small = member('small', { labels: { item: 'small', rival: 2 } });
  const [first, second] = await Promise.all([runMember(group, greedy), runMember(group, small)]);
  expect([first.stopped, second.outcome.verdict, group.stopper.stop]).toEqual(['token_cap', 'verified', undefined]);
  expect(second.group).toEqual({ kind: 'wave', id: group.location.id, item: 'small', rival: 2 });
  const labels = provider.requests.map(({ headers }) => `${headers['x-fak-item']} ${headers['x-fak-rival']}`);
  expect(new Set(labels)).toEqual(new Set(['greedy undefined', 'small 2']));
  expect((await world.ultracode('resume', greedy.id)).stderr).toContain(`${group.location.id} is still running`);
  group.close();

  const alone = (await world.ultracode('resume', greedy.id, '--max-tokens', '1m', '--json')).json;
  expect([alone.stopped, provider.requests.at(-1).headers['x-fak-item']]).toEqual(['token_cap', 'greedy']);
  expect(alone.outcome.next).toContain(`resume ${group.location.id} --max-tokens`);
  expect(readGroup(group.location).settings.max_tokens).toBe(3000);

  const resumed = await resumeGroup(group.location, (stored) => ({ ...stored, max_tokens: 9000 }));
  onTestFinished(() => resumed.close());
  expect(resumed.spent).toBe(3000);
  const again = [greedy, small].map((each) => runMember(resumed, { ...each, settings: resumed.settings }));
  expect((await Promise.all(again)).map(({ outcome }) => outcome.verdict)).toEqual(['verified', 'verified']);
  expect([resumed.spent, provider.requests.length]).toEqual([5000, 5]);
});

test("a base that is not the user's commit fills no cache, and is given no secret and no sibling", async ({
  world,
}) => {
  const check = 'echo ran > "$XDG_CACHE_HOME/by-$(cat parts/b)"; cat ../home/sibling/package.json; test -n "$WANTED"';
  world.init({ ...PARTS, 'package.json': '{}', '../home/sibling/package.json': '{"name": "private-sibling"}' });
  world.sh(`git checkout -q -b agent; echo agent > parts/b; echo '{"dependencies": {"s": "file:../home/sibling"}}' > package.json
    git commit -q -am Work; git checkout -q main; echo edited > parts/c`);
  vi.stubEnv('WANTED', 'secret');
  const { group, member } = await openGroup(world, { agent_command: complete('a'), task_checks: [check] });
  markNewest(group);
  world.sh('echo later > parts/c');
  const [own, other] = await Promise.all([
    runMember(group, member('own')),
    runMember(group, member('other', { base: world.git('rev-parse', 'agent') })),
  ]);
  group.close();
  // Only a trial with the variable let in shows that the check needs it.
  expect([own.withheld, other.withheld, other.outcome.verdict]).toEqual([
    expect.arrayContaining([{ kind: 'variable', name: 'WANTED' }]),
    undefined,
    'refuted',
  ]);
  expect(other.checks[0].tail).not.toContain('private-sibling');
  expect(world.sh('ls ~/.cache/fak/*/tools/trusted | grep by-')).toBe('by-empty');
  expect(world.git('show', `refs/fak/${own.run_id}/base:parts/c`)).toBe('edited');
  expect(liveLeases(join(world.repo, '.git'))).toEqual([]);
});

test('members hold the same paths as each other, but not as other runs', ({ world }) => {
  const take = (run, group) => new Leases(world.repo, run, identify(process.pid), group).take(['src']);
  const conflict = { run: expect.stringMatching(/^[ab]$/), path: 'src' };
  expect([take('a', 'one'), take('b', 'one'), take('c', 'two'), take('d')]).toEqual([
    undefined,
    undefined,
    conflict,
    conflict,
  ]);
});

test('members leave no listener, server or open file behind', async ({ world }) => {
  world.init();
  const provider = await startProvider(replies());
  const settings = { agent_command: complete('a'), upstream: provider.url, task_checks: ['sh check.sh a'] };
  const { group, member } = await openGroup(world, settings);
  onTestFinished(() => group.close());
  const held = () => ({
    listeners: [
      getEventListeners(group.stopper.signal, 'abort').length,
      ...process.eventNames().map((name) => process.listenerCount(name)),
    ],
    servers: process.getActiveResourcesInfo().filter((kind) => kind === 'TCPServerWrap').length,
    files: readdirSync('/dev/fd').length,
  });
  // A server closes a moment after it is told to. The provider's stays.
  const settled = () => eventually(() => held().servers === 1 && held());
  await runMember(group, member('first'));
  const before = await settled();
  await Promise.all(['a', 'b'].map((item) => runMember(group, member(item))));
  await eventually(() => held().files <= before.files);
  expect((await settled()).listeners).toEqual(before.listeners);
});

test("a member's wait for a quota stops the group's clock, and the group's deadline ends its members", async () => {
  const [waiting, working] = [new StopController(1000), new StopController(1001)];
  const [waiter, worker] = [waiting, working].map((group) => new StopController(Infinity, group));
  waiter.stopClockUntil(Date.now() + 3_600_000);
  await once(worker.signal, 'abort');
  expect([worker.stop.cause, waiting.stop, waiter.stop]).toEqual(['deadline', undefined, undefined]);
  for (const each of [waiting, waiter, worker]) each.close();
});
