import { posix } from 'node:path';
import { entriesAt, JSON_FORMAT, tableOf, valueAt } from '../check-files/formats.ts';
import { directoryOf, nameOf, type TreeReader } from '../check-files/tree.ts';
import { type Inquiry, onBothTrees } from './manager.ts';

/** Where a name is in several, the last one decides. */
const KEYS = ['peerDependencies', 'dependencies', 'devDependencies', 'optionalDependencies'];

export interface Declaration {
  /** The directory of its package.json, from the project's; '' is the project's own. */
  workspace: string;
  key: string;
  name: string;
  /** Undefined if the change removes it. */
  range?: string;
  /** An install may leave it out. */
  optional: boolean;
}

function declarationsIn(manifest: unknown, workspace: string): Map<string, Declaration> {
  const declarations = KEYS.flatMap((key) =>
    entriesAt(manifest, key).map(([name, range]): Declaration => {
      const isOptionalPeer = valueAt(manifest, 'peerDependenciesMeta', name, 'optional') === true;
      const optional = key === 'optionalDependencies' || (key === 'peerDependencies' && isOptionalPeer);
      return { workspace, key, name, range: String(range), optional };
    }),
  );
  return new Map(declarations.map((declaration) => [declaration.name, declaration]));
}

export const readJson = async (tree: TreeReader, path: string): Promise<unknown> =>
  tableOf(JSON_FORMAT, await tree.read(path));

/** The dependencies that the change adds, alters or removes in the project's package.json files. */
export async function changedDeclarations(inquiry: Inquiry): Promise<Declaration[]> {
  const changed: Declaration[] = [];
  for (const path of inquiry.files.filter((file) => nameOf(file) === 'package.json')) {
    const workspace = posix.relative(`/${inquiry.directory}`, `/${directoryOf(path)}`);
    const [before, after] = await onBothTrees(inquiry, async (tree) =>
      declarationsIn(await readJson(tree, path), workspace),
    );
    for (const now of after.values()) {
      const earlier = before.get(now.name);
      if (earlier?.range !== now.range || earlier?.key !== now.key) changed.push(now);
    }
    for (const earlier of before.values()) {
      if (!after.has(earlier.name)) changed.push({ ...earlier, range: undefined });
    }
  }
  return changed;
}

export async function removedPackages(inquiry: Inquiry): Promise<string[]> {
  return (await changedDeclarations(inquiry)).filter(({ range }) => range === undefined).map(({ name }) => name);
}
