import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { seatbeltPrefix } from '../../src/sandbox/seatbelt.ts';
import { Confined } from '../support/confined.ts';

// This reads the profile. Nothing here runs Seatbelt.
test('the last rule for a path is the one that should hold, and an agent is left to its own profile', async () => {
  const world = new Confined({ checkout: 'a "repo")' });
  onTestFinished(() => world.close());
  world.write({ 'home/.ssh/id': '' });
  await world.openSandbox({ enabled: false });
  const lastRule = (path, more) => {
    const [, , profile, ...parameters] = seatbeltPrefix({ place: world.place, network: 'closed', ...more });
    expect(profile).not.toMatch(/repo|\*:\*/);
    const index = parameters.findLastIndex((parameter) =>
      `${path}/`.startsWith(`${parameter.replace(/^-DP\d+=/, '')}/`),
    );
    return profile.split('\n').find((line) => line.includes(`"P${index}"`));
  };
  expect(lastRule(world.workspace)).toMatch(/^\(allow file-write/);
  expect(lastRule(world.workspace, { readOnly: true })).toMatch(/^\(deny file-write/);
  for (const hidden of [world.checkout, join(world.home, '.ssh'), join(world.root, 'pool/other')]) {
    expect(lastRule(hidden)).toMatch(/^\(deny file-read-data/);
  }
  expect(seatbeltPrefix({ place: world.place, network: 'open', vendorHome: [] })).toEqual([]);
});
