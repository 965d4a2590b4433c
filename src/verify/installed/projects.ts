import { posix } from 'node:path';
import picomatch from 'picomatch';
import { groupBy } from '../../support/collections.ts';
import { shellWord } from '../../support/text.ts';
import { manifestAt } from '../check-files/dependencies.ts';
import { stringsAt, tableOf, YAML_FORMAT } from '../check-files/formats.ts';
import { childOf, directoryOf, nameOf, type TreeReader, upwardsFrom } from '../check-files/tree.ts';
import { cargo } from './cargo.ts';
import { go } from './go.ts';
import type { Manager, Project } from './manager.ts';
import { npm } from './npm.ts';
import { bun, OTHER_MANAGERS } from './other-managers.ts';
import { readJson } from './package-json.ts';
import { pip } from './pip.ts';
import { pnpm } from './pnpm.ts';
import { isRequirementsFile } from './python-requirements.ts';
import { uv } from './uv.ts';
import { yarn } from './yarn.ts';

/** The last of an ecosystem is its default. */
const MANAGERS = [pnpm, yarn, bun, npm, uv, ...OTHER_MANAGERS, pip, go, cargo];

/** A package.json below a project belongs to it only as one of its workspaces. */
async function takesIn(manager: Manager, directory: string, path: string, tree: TreeReader): Promise<boolean> {
  if (manager.ecosystem !== 'node' || directory === directoryOf(path)) return true;
  const manifest = await readJson(tree, childOf(directory, 'package.json'));
  const patterns =
    manager === pnpm
      ? stringsAt(await tableOf(YAML_FORMAT, await tree.read(childOf(directory, 'pnpm-workspace.yaml'))), 'packages')
      : [...stringsAt(manifest, 'workspaces'), ...stringsAt(manifest, 'workspaces', 'packages')];
  const inner = posix.relative(`/${directory}`, `/${path}`);
  const matches = (pattern: string): boolean => picomatch.isMatch(inner, posix.join(pattern, 'package.json'));
  const excluded = patterns.filter((pattern) => pattern.startsWith('!'));
  const included = patterns.filter((pattern) => !excluded.includes(pattern));
  return included.some(matches) && !excluded.some((pattern) => matches(pattern.slice(1)));
}

async function projectOf(path: string, tree: TreeReader): Promise<Omit<Project, 'files'> | undefined> {
  const ofEcosystem = MANAGERS.filter(({ ecosystem }) => ecosystem === manifestAt(path)?.ecosystem);
  const managers = isRequirementsFile(path) ? ofEcosystem.slice(-1) : ofEcosystem;
  for (const directory of upwardsFrom(directoryOf(path))) {
    const names = await tree.list(directory);
    const manager = managers.find(({ markers }) => markers.some((marker) => names.includes(marker)));
    if (!manager || !(await takesIn(manager, directory, path, tree))) continue;
    // Go makes its lock file with the first dependency. Any other that is absent is one that the project does not keep.
    const lock = manager.lockNames.find((name) => manager === go || names.includes(name));
    return { manager, directory, lock: lock && childOf(directory, lock) };
  }
  const manager = managers.at(-1);
  const own = directoryOf(path);
  return manager && { manager, directory: nameOf(own) === 'requirements' ? directoryOf(own) : own };
}

/** The projects that these manifests and lock files belong to. */
export async function projectsOf(paths: readonly string[], tree: TreeReader): Promise<Project[]> {
  const found = await Promise.all(
    paths.map(async (path) => {
      const project = await projectOf(path, tree);
      return project ? [{ ...project, files: [path] }] : [];
    }),
  );
  const groups = groupBy(found.flat(), ({ manager, directory }) => `${MANAGERS.indexOf(manager)} ${directory}`);
  return [...groups.values()].map((group) => ({ ...group[0], files: group.flatMap(({ files }) => files) }) as Project);
}

export function inDirectory(directory: string, command: string): string {
  return directory === '' || command === '' ? command : `(cd ${shellWord(`./${directory}`)} && ${command})`;
}
