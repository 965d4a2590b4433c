import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { packageFile } from '../../src/support/installation.ts';
import { resumeToVerified } from '../support/stops.ts';
import { test } from '../support/world.ts';

test.for(readdirSync(packageFile('fixtures/stored')))('runs stored by %s still open', async (release, { world }) => {
  world.env.STORED = packageFile('fixtures/stored', release);
  world.sh(`git init -q -b main; git fast-import --quiet < "$STORED/refs.fast-import"; git reset -q --hard
    mkdir .git/fak; cp -r "$STORED/fak-orchestration-runs" .git/fak`);
  const [stopped, finished] = (await world.ultracode('list', '--json')).json.runs;
  expect([stopped.stopped, finished.verdict]).toEqual(['deadline', 'verified']);
  expect(await world.status(finished.run_id)).toMatchObject({
    outcome: { verdict: 'verified' },
    assignments: [{ id: 'a', proof: 'check' }],
    budget: { counted_tokens: 440 },
    guard: { audit: 'intact' },
  });
  expect((await world.ultracode('diff', finished.run_id)).stdout).toContain('+ready');

  const { result } = await resumeToVerified(world, stopped.run_id, '--max-wall', '10m');
  expect(world.git('show', `${result.ref}:a`, `${result.ref}:b`)).toBe('empty\nready\nhalf\nready');
});
