import { join } from 'node:path';
import { afterEach, expect, vi } from 'vitest';
import { prepareLaunch } from '../../../src/app/launch-request.ts';
import { startGroup } from '../../../src/batch/group.ts';
import { Lander } from '../../../src/batch/landing/lander.ts';
import { runMember } from '../../../src/batch/member.ts';
import { newRunId } from '../../../src/run/launch.ts';
import { test } from '../../support/world.ts';

afterEach(() => vi.unstubAllEnvs());

test('runs land together in order; of two that fail together the second stays out, with what starts from it', async ({
  world,
}) => {
  world.init({ start: '' });
  for (const [name, value] of Object.entries(world.env)) vi.stubEnv(name, value);
  vi.stubEnv('XDG_CACHE_HOME', join(world.home, '.cache'));
  const settings = { solo: true, max_repairs: 0, agent_command: 'touch $FAK_ITEM' };
  const launch = await prepareLaunch({ text: 'Add a file.', skip: ['project', 'user'], onWarning() {}, settings });
  const group = await startGroup({ kind: 'wave', launch: { ...launch, directory: world.repo } });
  const requests = {};
  for (const [item, parent] of [['a'], ['b', 'a'], ['c'], ['d'], ['e', 'd'], ['f', 'b']]) {
    const own = {
      ...group.settings,
      task_checks: [`test -e ${item}`],
      project_checks: ['! { test -e a && test -e d; }'],
    };
    const id = newRunId();
    const { result } = await runMember(group, {
      ...launch,
      id,
      settings: own,
      labels: { item },
      base: requests[parent]?.commit,
    });
    const after = parent ? [requests[parent].location] : [];
    requests[item] = { location: { ...group.location, id }, after, commit: result.commit };
  }
  world.git('commit', '-q', '--allow-empty', '-m', 'Meanwhile');

  const onOpen = vi.fn();
  const lander = new Lander(group.repository, { group, signal: group.stopper.signal, onOpen });
  const landAll = async () =>
    (await Promise.all(Object.values(requests).map((each) => lander.land(each)))).map(({ state }) => state);
  const states = ['landed', 'landed', 'landed', 'refuted', 'blocked', 'landed'];
  expect(await landAll()).toEqual(states);
  // All six, the first three, the last three, d with e, d, and f.
  expect(onOpen).toHaveBeenCalledTimes(6);
  expect(world.git('log', '--reverse', '--format=', '--name-only').split('\n')).toEqual(['start', 'a', 'b', 'c', 'f']);
  expect(world.git('reflog', '--format=%gs', 'main').match(/^fak land/gm)).toHaveLength(2);

  const tip = world.git('rev-parse', 'main');
  expect([await landAll(), world.git('rev-parse', 'main'), world.git('status', '--porcelain')]).toEqual([
    states,
    tip,
    '',
  ]);
  await lander.close();
  group.close();
});
