import { checkFileChanges } from '../../../src/verify/check-files/classify.ts';

/** A tree in memory that records what it is asked. */
export function treeOf(files) {
  const asked = [];
  return {
    asked,
    read: async (path) => {
      asked.push(path);
      return Object.hasOwn(files, path) ? files[path] : undefined;
    },
    list: async (directory) => {
      asked.push(`${directory}/`);
      const prefix = directory === '' ? '' : `${directory}/`;
      const inside = Object.keys(files).filter((path) => path.startsWith(prefix));
      return [...new Set(inside.map((path) => path.slice(prefix.length).split('/')[0]))];
    },
  };
}

/** The changes, base and result for edits to `files`. An edit of null deletes. */
export function change(files, edits) {
  const statusOf = (path) => (edits[path] === null ? 'deleted' : path in files ? 'modified' : 'added');
  const changes = Object.keys(edits).map((path) => ({ path, status: statusOf(path) }));
  const after = Object.entries({ ...files, ...edits }).filter(([, text]) => text !== null);
  return [changes, treeOf(files), treeOf(Object.fromEntries(after))];
}

/** What is reported for one edit: its kind and restored text, or a kind of `product` when it is not reported. */
export async function reportFor(command, files, path, text, testsAreRead = true) {
  const [found] = await checkFileChanges(command, ...change(files, { [path]: text }), { testsAreRead });
  return found ?? { kind: 'product' };
}

export const json = (value) => JSON.stringify(value, null, 2);
export const scripts = (entries, more) => ({ 'package.json': json({ name: 'root', scripts: entries, ...more }) });
