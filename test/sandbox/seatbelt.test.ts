import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listeningPorts, seatbeltPrefix } from '../../src/sandbox/seatbelt.ts';
import { Confined } from '../support/confined.ts';

// This reads the profile. Nothing here runs Seatbelt.
test('the last rule for a path is the one that should hold, and an agent is left to its own profile', async () => {
  const world = new Confined({ checkout: 'a "repo")' });
  onTestFinished(() => world.close());
  world.write({ 'home/.ssh/id': '', 'home/.pyenv/version': '', 'home/.pyenv/.env': '', 'pool/reports/.keep': '' });
  await world.openSandbox({ enabled: false });
  const reports = join(world.root, 'pool/reports');
  world.place.mounts.push({ kind: 'bind', source: reports, target: reports, writable: true });
  const lastRule = (path, more) => {
    const [, , profile, ...parameters] = seatbeltPrefix({ place: world.place, network: 'closed', ...more }, []);
    expect(profile).not.toMatch(/repo|\*:\*/);
    return profile.split('\n').findLast((line) => {
      const [, filter, index] = /\((subpath|literal) \(param "P(\d+)"/.exec(line) ?? [];
      const named = parameters[index]?.replace(/^-DP\d+=/, '');
      return path === named || (filter === 'subpath' && path.startsWith(`${named}/`));
    });
  };
  expect(lastRule(join(world.home, '.pyenv'))).toMatch(/^\(allow file-read-data \(/);
  for (const writable of [world.workspace, world.place.cache, reports]) {
    expect(lastRule(join(writable, 'file'))).toMatch(/^\(allow file-write/);
    expect(lastRule(writable)).toMatch(/^\(deny file-write-unlink \(literal/);
  }
  expect(lastRule(world.workspace, { readOnly: true })).toMatch(/^\(deny file-write/);
  for (const hidden of [
    world.checkout,
    join(world.home, 'notes'),
    join(world.home, '.pyenv/.env'),
    join(world.root, 'pool/other'),
  ]) {
    expect(lastRule(hidden)).toMatch(/^\(deny file-read-data/);
  }
  expect(seatbeltPrefix({ place: world.place, network: 'open', vendorHome: [] }, [])).toEqual([]);

  const netstat = `tcp4  0  0  127.0.0.1.3000  *.*  LISTEN\ntcp46  0  0  *.5432  *.*  LISTEN
tcp4  0  0  10.0.0.2.50123  10.0.0.9.443  ESTABLISHED\n`;
  const [, , profile] = seatbeltPrefix({ place: world.place, network: 'closed' }, listeningPorts(netstat));
  expect(profile.match(/(?<=deny network-outbound \(remote ip "localhost:)\d+/g)).toEqual(['3000', '5432']);
});
