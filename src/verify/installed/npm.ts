import { jsonObject } from '../../support/json.ts';
import { entriesAt, isTable, stringsAt, valueAt } from '../check-files/formats.ts';
import { childOf } from '../check-files/tree.ts';
import { complaint, type Inquiry, type Manager, onBothTrees } from './manager.ts';
import { changedDeclarations, readJson, removedPackages } from './package-json.ts';

const LIST = 'npm ls --all --json --offline --include=dev --include=optional --include=peer';

interface Listed {
  name: string;
  version?: string;
  /** npm also lists an optional package that is absent, and a local one may have no version. */
  isThere?: boolean;
  /** Why it is not what is asked for. */
  fault?: string;
}

function flatten(node: unknown): Listed[] {
  return entriesAt(node, 'dependencies').flatMap(([name, inner]) => {
    const [version] = stringsAt(inner, 'version');
    const [required] = stringsAt(inner, 'required');
    const [invalid] = stringsAt(inner, 'invalid');
    const isMissing = valueAt(inner, 'missing') === true;
    const fault = isMissing
      ? [name, required].filter(Boolean).join('@')
      : invalid && `${name}@${invalid} (found ${version})`;
    return [
      { name, version, fault, isThere: version !== undefined || valueAt(inner, 'resolved') !== undefined },
      ...flatten(inner),
    ];
  });
}

/** The packages of a lock file that every install has, as `name@version`. */
function lockedPackages(lock: unknown): Listed[] {
  return entriesAt(lock, 'packages')
    .filter(([place]) => place.includes('node_modules/'))
    .filter(([, entry]) => !['optional', 'devOptional', 'link', 'extraneous'].some((key) => valueAt(entry, key)))
    .map(([place, entry]) => ({
      name: place.replace(/^.*node_modules\//, ''),
      version: stringsAt(entry, 'version')[0],
    }));
}

const idOf = ({ name, version }: Listed): string => `${name}@${version}`;

/** Each package that `overrides` names, with what it says of it. */
function overridden(overrides: unknown): string[] {
  return entriesAt(overrides).flatMap(([key, value]) => [
    `${key.replace(/(?<=.)@.*/, '')} ${JSON.stringify(value)}`,
    ...(isTable(value) ? overridden(value) : []),
  ]);
}

/** The names that the change is about, and the versions that the lock file has for them. */
async function changedPackages(inquiry: Inquiry): Promise<{ names: Set<string>; locked: Listed[] }> {
  const { lock, directory } = inquiry;
  const [before, after] = await onBothTrees(inquiry, async (tree) => ({
    locked: lock ? lockedPackages(await readJson(tree, lock)) : [],
    overrides: overridden(valueAt(await readJson(tree, childOf(directory, 'package.json')), 'overrides')),
  }));
  const known = new Set([...before.locked.map(idOf), ...before.overrides]);
  const declared = (await changedDeclarations(inquiry)).filter(({ range }) => range !== undefined);
  const names = new Set([
    ...declared.map(({ name }) => name),
    ...after.overrides.filter((each) => !known.has(each)).map((each) => each.replace(/ .*/, '')),
  ]);
  const locked = after.locked.filter((each) => names.has(each.name) || !known.has(idOf(each)));
  return { names: new Set([...names, ...locked.map(({ name }) => name)]), locked };
}

/** Asks `npm ls`, and keeps what it says of the changed packages. */
async function list(inquiry: Inquiry, flags = ''): Promise<{ all: Listed[]; faults: string[] }> {
  const [answer, { names }] = await Promise.all([inquiry.ask(`${LIST} ${flags}`), changedPackages(inquiry)]);
  const tree = jsonObject(answer.stdout);
  const error = stringsAt(tree, 'error', 'code').filter((code) => code !== 'ELSPROBLEMS');
  if (!tree || error.length > 0) return { all: [], faults: [complaint('npm', answer)] };
  const all = flatten(tree);
  return { all, faults: all.flatMap(({ name, fault }) => (fault && names.has(name) ? [fault] : [])) };
}

export const npm: Manager = {
  ecosystem: 'node',
  markers: ['npm-shrinkwrap.json', 'package-lock.json'],
  lockNames: ['npm-shrinkwrap.json', 'package-lock.json'],
  install: () => 'npm install',
  updateLock: () => 'npm install --package-lock-only --ignore-scripts --no-audit',
  removed: removedPackages,

  async lockFaults(inquiry) {
    // The lock file repeats each range. `npm ci` overlooks an old one, but the next install would rewrite it.
    const packages = valueAt(await readJson(inquiry.result, inquiry.lock ?? ''), 'packages');
    const stale = (await changedDeclarations(inquiry)).filter(
      ({ workspace, key, name, range }) =>
        valueAt(packages, workspace) !== undefined && valueAt(packages, workspace, key, name) !== range,
    );
    if (stale.length > 0)
      return stale.map(({ name, range }) =>
        range === undefined ? `it still has ${name}` : `it lacks ${name}@${range}`,
      );
    return (await list(inquiry, '--package-lock-only')).faults;
  },

  async missing(inquiry) {
    const { all, faults } = await list(inquiry);
    if (faults.length > 0) return faults;
    const installed = new Set(all.map(idOf));
    const listedNames = new Set(all.filter(({ isThere }) => isThere).map(({ name }) => name));
    // npm says nothing of what a workspace needs until that is linked.
    const unseen = (await changedDeclarations(inquiry))
      .filter(({ name, range, optional }) => range !== undefined && !optional && !listedNames.has(name))
      .map(({ name, range }) => `${name}@${range}`);
    const { locked } = await changedPackages(inquiry);
    return [...unseen, ...locked.map(idOf).filter((id) => !installed.has(id))];
  },
};
