import { jsonObject } from '../../support/json.ts';
import { shellWord } from '../../support/text.ts';
import { entriesAt, valueAt } from '../check-files/formats.ts';
import { childOf, type TreeReader } from '../check-files/tree.ts';
import { complaint, type Inquiry, type Manager, onBothTrees, type Project } from './manager.ts';
import { changedDeclarations, type Declaration, readJson, removedPackages } from './package-json.ts';

/** Prints the version that each `[workspace, name]` resolves to, in node_modules or under Plug'n'Play. */
const PRINT_VERSIONS = `
const fs = require('fs'), path = require('path');
const pnp = fs.existsSync('.pnp.cjs') && require(path.resolve('.pnp.cjs'));
if (pnp) pnp.setup();
const versions = JSON.parse(process.argv[1]).map(([workspace, name]) => {
  const from = path.resolve(workspace, 'package.json');
  try {
    const places = pnp ? [pnp.resolveToUnqualified(name, from)]
      : require('module').createRequire(from).resolve.paths('any').map((each) => path.join(each, name));
    return JSON.parse(fs.readFileSync(path.join(places.find(fs.existsSync), 'package.json'))).version;
  } catch {}
});
JSON.stringify({ ...versions });`;

interface Entry {
  /** Each `name@range` that resolves to it. */
  patterns: string[];
  name: string;
  version?: string;
  /** Yarn 1's address, or the `name@reference` of later versions. */
  source: string;
  /** It is only for some platforms. */
  conditional: boolean;
}

type Wanted = Pick<Declaration, 'name' | 'range'>;

const isModern = (lock = ''): boolean => /^__metadata:/m.test(lock);

/** Both of Yarn's formats have one block for each package. */
function entriesOf(lock = ''): Entry[] {
  return lock.split(/\r?\n(?=\S)/).flatMap((block) => {
    const field = (key: string): string | undefined => new RegExp(`^  ${key}:? "?([^"\\r\\n]+)`, 'm').exec(block)?.[1];
    const patterns = (/^([^#].*):\s*$/m.exec(block)?.[1] ?? '').replaceAll('"', '').split(', ');
    const source = field('resolution') ?? field('resolved') ?? '';
    const name = (patterns[0] ?? '').replace(/(?<=.)@.*/, '');
    const entry = { patterns, name, version: field('version'), source, conditional: field('conditions') !== undefined };
    return patterns[0]?.includes('@') ? [entry] : [];
  });
}

const entryFor = (entries: Entry[], { name, range }: Wanted): Entry | undefined =>
  entries.find(({ patterns }) => patterns.includes(`${name}@${range}`) || patterns.includes(`${name}@npm:${range}`));

const lockOf = async ({ lock }: Project, tree: TreeReader): Promise<string | undefined> => lock && tree.read(lock);

/** A key of `resolutions` is a path that ends in the package's name. */
async function changedResolutions(inquiry: Inquiry): Promise<Wanted[]> {
  const path = childOf(inquiry.directory, 'package.json');
  const [before, after] = await onBothTrees(inquiry, (tree) => readJson(tree, path));
  return entriesAt(after, 'resolutions')
    .filter(([key, range]) => valueAt(before, 'resolutions', key) !== range)
    .map(([key, range]) => ({ name: /(@[^/]+\/)?[^/]+$/.exec(key)?.[0] ?? key, range: String(range) }));
}

/** The changed declarations that do not resolve to the lock file's version. */
async function unresolved(inquiry: Inquiry, entries: Entry[]): Promise<Declaration[]> {
  const declared = (await changedDeclarations(inquiry)).filter(
    ({ key, range, optional }) => range !== undefined && !optional && key !== 'peerDependencies',
  );
  if (declared.length === 0) return [];
  const wanted = JSON.stringify(declared.map(({ workspace, name }) => [workspace, name]));
  const { stdout } = await inquiry.ask(`node -p ${shellWord(PRINT_VERSIONS)} ${shellWord(wanted)}`);
  const versions = (jsonObject(stdout) ?? {}) as Record<number, string>;
  return declared.filter((declaration, at) => {
    const entry = entryFor(entries, declaration);
    const isOwn = entry === undefined || entry.source.includes('@workspace:');
    return versions[at] === undefined || (!isOwn && entry.version !== versions[at]);
  });
}

/** Whether Yarn's own record of its last install has a package. */
async function readRecord({ ask }: Inquiry, modern: boolean): Promise<(entry: Entry) => boolean> {
  if (!modern) {
    const record = jsonObject((await ask('cat node_modules/.yarn-integrity')).stdout);
    const sources = new Set(entriesAt(record, 'lockfileEntries').map(([, source]) => source));
    return ({ source }) => sources.has(source);
  }
  const { stdout } = await ask('cat .pnp.cjs .pnp.data.json node_modules/.yarn-state.yml node_modules/.yarn-state');
  // A package with peers is recorded under a virtual name that ends in its own.
  const recorded = new Set<string>();
  for (const [, name, reference] of stdout.matchAll(
    /"(@?[^"@\s]+)(?:@|",\s*"|",\s*\[\\?\s*\[")(?:virtual:\w+#)?(npm:[^"]+)"/g,
  ))
    recorded.add(`${name}@${reference}`);
  return ({ source }) => !/^.[^@]*@npm:/.test(source) || recorded.has(source);
}

export const yarn: Manager = {
  ecosystem: 'node',
  markers: ['yarn.lock'],
  lockNames: ['yarn.lock'],
  // Where CI is set, Yarn 2 and later would refuse to change the lock file.
  install: async (project, tree) =>
    isModern(await lockOf(project, tree)) ? 'yarn install --no-immutable' : 'yarn install',
  updateLock: async (project, tree) =>
    isModern(await lockOf(project, tree)) ? 'yarn install --mode=update-lockfile' : 'yarn install --ignore-scripts',
  removed: removedPackages,

  async lockFaults(inquiry) {
    if (isModern(await lockOf(inquiry, inquiry.result))) {
      const update = 'YARN_ENABLE_NETWORK=0 yarn install --mode=update-lockfile';
      const answer = await inquiry.ask(
        `before=$(cksum yarn.lock); ${update} && [ "$before" = "$(cksum yarn.lock)" ] || exit 9`,
      );
      if (answer.code === 0) return [];
      return [/Failed with errors|not found/.test(answer.output) ? complaint('Yarn', answer) : 'Yarn would change it'];
    }
    // Yarn 1 has no frozen mode that does not also install. Its lock file names each range, but for the workspaces'.
    const entries = entriesOf(await lockOf(inquiry, inquiry.result));
    const declared = (await changedDeclarations(inquiry)).filter(
      ({ key, range }) => range !== undefined && key !== 'peerDependencies',
    );
    const unlocked = [...declared, ...(await changedResolutions(inquiry))].filter((each) => !entryFor(entries, each));
    if (unlocked.length === 0) return [];
    const { stdout } = await inquiry.ask('yarn --silent workspaces info');
    const workspaces = new Set(entriesAt(jsonObject(stdout)).map(([name]) => name));
    return unlocked.filter(({ name }) => !workspaces.has(name)).map(({ name, range }) => `it lacks ${name}@${range}`);
  },

  async missing(inquiry) {
    const [before, after] = await onBothTrees(inquiry, async (tree) => entriesOf(await lockOf(inquiry, tree)));
    const direct = await unresolved(inquiry, after);
    if (direct.length > 0) return direct.map(({ name, range }) => `${name}@${range}`);
    const known = new Set(before.map(({ source }) => source));
    const added = after.filter(({ source, conditional }) => source && !conditional && !known.has(source));
    if (added.length === 0) return [];
    const isInstalled = await readRecord(inquiry, isModern(await lockOf(inquiry, inquiry.result)));
    return added.filter((entry) => !isInstalled(entry)).map(({ name, version }) => `${name}@${version}`);
  },
};
