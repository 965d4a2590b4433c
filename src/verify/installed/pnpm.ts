import { entriesAt, stringsAt, tableOf, valueAt, YAML_FORMAT } from '../check-files/formats.ts';
import { complaint, type Manager, onBothTrees } from './manager.ts';
import { npm } from './npm.ts';
import { changedDeclarations, removedPackages } from './package-json.ts';

/** The lock file may start with a document about pnpm itself. */
const parseLock = (text = ''): Promise<unknown> => tableOf(YAML_FORMAT, text.split(/^---$/m).at(-1));

/** What a lock file says is installed: each package, and each workspace's direct dependencies. */
function contents(lock: unknown): { id: string; workspace?: string; name?: string }[] {
  const importers = valueAt(lock, 'importers') ?? { '.': lock };
  const direct = entriesAt(importers).flatMap(([workspace, importer]) =>
    ['dependencies', 'devDependencies']
      .flatMap((key) => entriesAt(importer, key))
      .map(([name, entry]) => {
        const version = stringsAt(entry, 'version').join().replace(/\(.*/, '');
        return { workspace, name, id: `${name}@${version}${workspace === '.' ? '' : ` in ${workspace}`}` };
      }),
  );
  const packages = entriesAt(lock, valueAt(lock, 'snapshots') ? 'snapshots' : 'packages')
    .filter(([, entry]) => !valueAt(entry, 'optional'))
    .map(([key]) => ({ id: `the package ${key}` }));
  return [...direct, ...packages];
}

export const pnpm: Manager = {
  ecosystem: 'node',
  markers: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  lockNames: ['pnpm-lock.yaml'],
  install: () => 'pnpm install --no-frozen-lockfile',
  updateLock: () => 'pnpm install --no-frozen-lockfile --lockfile-only --ignore-scripts',
  removed: removedPackages,

  async lockFaults({ ask }) {
    const answer = await ask('pnpm install --frozen-lockfile --lockfile-only --offline --ignore-scripts');
    return answer.code === 0 ? [] : [complaint('pnpm', answer)];
  },

  async missing(inquiry) {
    const { lock, ask } = inquiry;
    if (!lock) return npm.missing(inquiry);
    // pnpm keeps a lock file of what it has really installed.
    const record = await parseLock((await ask('cat node_modules/.pnpm/lock.yaml')).stdout);
    const installed = new Set(contents(record).map(({ id }) => id));
    const [before, after] = await onBothTrees(inquiry, async (tree) =>
      contents(await parseLock(await tree.read(lock))),
    );
    const known = new Set(before.map(({ id }) => id));
    const declared = await changedDeclarations(inquiry);
    const isDeclared = new Set(declared.map(({ workspace, name }) => `${workspace || '.'} ${name}`));
    const lacking = after.filter(
      ({ id, workspace, name }) => (!known.has(id) || isDeclared.has(`${workspace} ${name}`)) && !installed.has(id),
    );
    const direct = lacking.filter(({ name }) => name);
    return (direct.length > 0 ? direct : lacking).map(({ id }) => id);
  },
};
