import { entriesAt, stringsAt, TOML_FORMAT, tableOf } from '../check-files/formats.ts';
import { type Inquiry, onBothTrees } from './manager.ts';

/** The names of the packages that uv's or Cargo's lock file has in a version that the base's has not. */
export async function newlyLocked(inquiry: Inquiry): Promise<string[]> {
  const [before, after] = await onBothTrees(inquiry, async (tree) => {
    const lock = await tableOf(TOML_FORMAT, inquiry.lock && (await tree.read(inquiry.lock)));
    return entriesAt(lock, 'package').map(([, entry]) => ({
      name: stringsAt(entry, 'name').join(),
      id: [stringsAt(entry, 'name'), stringsAt(entry, 'version'), stringsAt(entry, 'source', 'git')].join(),
    }));
  });
  const known = new Set(before.map(({ id }) => id));
  return after.filter(({ id }) => !known.has(id)).map(({ name }) => name);
}
