import { readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { thisHost } from '../../src/process/host.ts';
import { identify } from '../../src/process/identity.ts';
import { forgetDeadSupervisors, recordPath, SupervisorProbe } from '../../src/process/liveness.ts';
import { Presence } from '../../src/process/presence.ts';
import { scratch } from '../support/scratch.ts';

const NOT_HERE = { pid: 2 ** 30, started: 'boot/1' };

/** What is seen of a supervisor that has a record with this host, and a pipe that nobody holds. */
function seen(host, pipe) {
  const directory = scratch({ 'supervisors/other': '' });
  const record = { run: 'run', supervisor: NOT_HERE, host: { ...thisHost(directory), ...host }, pipe };
  writeFileSync(recordPath(directory, 'run', NOT_HERE), JSON.stringify(record));
  forgetDeadSupervisors(directory);
  return new SupervisorProbe(directory, 'run', NOT_HERE).liveness();
}

test.for([
  ['in another container', { namespace: 'other', machine: 'other' }, 'a.pipe', 'dead'],
  ['in another container, with no pipe', { namespace: 'other' }, undefined, 'unknown'],
  ['here, with no pipe', {}, undefined, 'dead'],
  ['behind another mount of a share', { namespace: 'other', device: -1, local: false }, 'a.pipe', 'unknown'],
  ['before a reboot, on a share', { boot: 'other', local: false }, 'a.pipe', 'dead'],
  ['on another machine, on a share', { boot: 'other', machine: 'other', local: false }, 'a.pipe', 'unknown'],
])('a supervisor that ran %s', ([, host, pipe, expected]) => expect(seen(host, pipe)).toBe(expected));

test.runIf(thisHost(tmpdir()).local)('on a local disk another boot is a reboot, also for a rebuilt container', () => {
  expect(seen({ boot: 'other', machine: 'other', namespace: 'other' }, 'a.pipe')).toBe('dead');
});

test('two containers that start the same pid at the same moment cannot both supervise a run', async () => {
  const directory = scratch();
  const [first, second] = await Promise.all([1, 2].map(() => Presence.open([directory])));
  const me = identify(process.pid);
  first.announce('run', me);
  const record = readFileSync(recordPath(directory, 'run', me), 'utf8');
  expect(() => second.announce('run', me)).toThrow(/still running/);
  second.close();
  expect(readFileSync(recordPath(directory, 'run', me), 'utf8')).toBe(record);
  first.close();
});
