import { JSON_FORMAT, stringsAt, tableOf } from './formats.ts';
import { MANIFESTS, type Manifest } from './manifests.ts';
import { isSample } from './names.ts';
import { bothSides, type FileChange, nameOf, type TreeReader } from './tree.ts';

export function manifestAt(path: string): Manifest | undefined {
  return isSample(path) ? undefined : MANIFESTS.find((manifest) => manifest.path.test(path));
}

/** Whether two versions of a manifest or a lock file differ in more than their layout. */
export async function declareOtherwise(
  manifest: Manifest,
  sides: [before?: string, after?: string],
  bumped: ReadonlySet<string> = new Set(),
): Promise<boolean> {
  const declaredIn = async (text?: string): Promise<string> =>
    text === undefined ? '' : (await manifest.declared(text, bumped)).sort().join('\n');
  const [before, after] = await Promise.all(sides.map(declaredIn));
  return before !== after;
}

/** The changed paths whose declared dependencies differ. A version bump of the package itself and reformatting do not count. */
export async function changedDependencies(
  changes: readonly FileChange[],
  base: TreeReader,
  result: TreeReader,
): Promise<string[]> {
  const files = await Promise.all(
    changes.flatMap((change) => {
      const manifest = manifestAt(change.path);
      return manifest
        ? [bothSides(change, base, result).then((sides) => ({ path: change.path, manifest, sides }))]
        : [];
    }),
  );
  const packages = files.filter(({ path }) => nameOf(path) === 'package.json');
  const bumped = new Set((await Promise.all(packages.map(({ sides }) => bumpedName(sides)))).flat());
  const differing = await Promise.all(
    files.map(async ({ path, manifest, sides }) => ((await declareOtherwise(manifest, sides, bumped)) ? [path] : [])),
  );
  return differing.flat();
}

async function bumpedName(sides: (string | undefined)[]): Promise<string[]> {
  const [before, after] = await Promise.all(sides.map((text) => tableOf(JSON_FORMAT, text)));
  return before?.name === after?.name && before?.version !== after?.version ? stringsAt(after, 'name') : [];
}
