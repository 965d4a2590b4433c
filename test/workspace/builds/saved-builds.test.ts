import { join } from 'node:path';
import { expect } from 'vitest';
import { linkParts, SavedBuilds } from '../../../src/workspace/builds/saved-builds.ts';
import { trimCache } from '../../../src/workspace/cache/trim.ts';
import { eventsOf } from '../../support/judged.ts';
import { expectOutcome, PARTS, part, shellWorkers, taskOf, test } from '../../support/world.ts';

test('a saved build appears whole or not at all, and who has linked it keeps it', async ({ world }) => {
  const cache = join(world.home, 'a'.repeat(16));
  world.write({ 'first/target/a': '1', 'second/target/a': '2', 'second/target/b': '2' });
  const open = () => new SavedBuilds(join(cache, 'builds/x'), world.root);
  const partsIn = (tree, ...names) => ({
    parts: names.map((name) => ({ name, entries: [[`target/${name}`, 1]] })),
    locate: (path) => join(world.repo, tree, path),
  });
  const linkInto = (tree, { parts, files }) =>
    linkParts({ parts, locate: (path) => join(files, path) }, join(world.repo, tree));

  await open().save([partsIn('first', 'a')]);
  const first = open().newest();
  await linkInto('user', first);

  // This one ends halfway, as a killed run's does.
  await expect(open().save([partsIn('second', 'a', 'missing')])).rejects.toThrow('ENOENT');
  expect(open().newest()).toEqual(first);

  // Two runs save at once.
  await Promise.all([open().save([partsIn('second', 'a', 'b')]), open().save([partsIn('second', 'a', 'b')])]);
  await expect(linkInto('late', first)).rejects.toThrow('ENOENT');
  await linkInto('next', open().newest());
  expect(world.sh(`cat user/target/a next/target/*; ls ${cache}/builds/x | wc -l`)).toBe('1221');

  world.write({ 'second/target/b': '' });
  await expect(linkInto('cut', open().newest())).rejects.toThrow('is not as it was saved');
  await trimCache(world.home, 0);
  expect([open().newest(), world.read('user/target/a')]).toEqual([undefined, '1']);
});

test("no part is saved through another one's link", async ({ world }) => {
  world.write({ 'older/target/out/file': '1' });
  world.sh('mkdir -p elsewhere newer/target; ln -s "$PWD/elsewhere" newer/target/out');
  const partOf = (tree, entry) => ({ parts: [{ entries: [entry] }], locate: (path) => join(world.repo, tree, path) });
  const sets = [partOf('newer', ['target/out']), partOf('older', ['target/out/file', 1])];
  await expect(new SavedBuilds(join(world.home, 'builds'), world.root).save(sets)).rejects.toThrow('EEXIST');
  expect(world.exists('elsewhere/file')).toBe(false);
});

test('a worker waits for the first build, and the status says so meanwhile', async ({ world }) => {
  world.init({ ...PARTS, 'CMakeLists.txt': '', '.gitignore': 'node_modules\n', 'node_modules/a/index.js': '' });
  const status = expectOutcome(await world.run(taskOf([part('a')]), shellWorkers()), 'verified');
  const notes = eventsOf(status, 'entered').flatMap(({ phase, note }) => (phase === 'working' ? [note] : []));
  expect(notes.slice(-2)).toEqual(['waiting for the first build of the base', undefined]);
});
