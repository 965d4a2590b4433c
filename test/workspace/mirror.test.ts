import { join } from 'node:path';
import { expect } from 'vitest';
import { mirror } from '../../src/workspace/trees/mirror.ts';
import { test } from '../support/world.ts';

const listing = (world, directory) =>
  world.sh(`cd ${directory}; find . ! -type d -printf '%p %y %m %s %l\\n' | sort | cat -v`);

test('what comes in bulk is cloned, and is then a copy like any other', async ({ world }) => {
  world.write({ 'from/bulk/.bin/tool': 'in /old\n', 'from/bulk/-name': 'x', 'from/odd/plain': 'x' });
  world.sh(`cd from; chmod +x bulk/.bin/tool; ln -s /old/file bulk/link; mkfifo bulk/pipe; mkdir -m 555 bulk/closed
    truncate -s 5M bulk/large; touch -d 2020-01-02 bulk/large`);
  const text = (content) => content.replace('/old', '/new');
  const request = {
    source: join(world.repo, 'from'),
    target: join(world.repo, 'to'),
    manifest: join(world.repo, 'manifest'),
    rewriter: { text, link: (_, target) => text(target), appliesTo: (path) => path.includes('.bin/') },
  };
  await mirror(request);
  expect(listing(world, 'to')).toBe(text(listing(world, 'from')));
  expect(world.sh('cd to/bulk; cat .bin/tool; date -r large +%F; stat -c %a closed')).toBe('in /new\n2020-01-02\n755');

  // `cp` cannot be given the new name, so those files are copied one by one.
  const inode = world.sh('stat -c "%i %z" to/bulk/large');
  world.sh(`echo y > to/bulk/-name; truncate -s 5M "from/odd/$(printf '\\377')"; rm from/bulk/pipe`);
  await mirror(request);
  expect(listing(world, 'to')).toBe(text(listing(world, 'from')));
  expect([world.read('to/bulk/-name'), world.sh('stat -c "%i %z" to/bulk/large')]).toEqual(['x', inode]);
});
