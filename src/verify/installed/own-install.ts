import type { Settings } from '../../plan/settings.ts';
import { Blobs } from '../../workspace/git/blobs.ts';
import type { Repository } from '../../workspace/git/git.ts';
import { Snapshot } from '../../workspace/git/snapshot.ts';
import { manifestAt } from '../check-files/dependencies.ts';
import { remembering, upwardsFrom } from '../check-files/tree.ts';
import { treeReader } from '../tree-reader.ts';
import type { Project } from './manager.ts';
import { pip } from './pip.ts';
import { inDirectory, projectsOf } from './projects.ts';
import { isRequirementsFile } from './python-requirements.ts';

/** Manifests here are for building the manual or for showing the product off. */
const NOT_THE_PRODUCT = /(^|\/)(docs?|examples?|samples?|demos?|bench(marks?)?|vendor|third[-_]party|node_modules)\//;

/** Other requirements files are mostly for one platform or purpose, and may exclude each other. */
const USUAL_REQUIREMENTS = /(^|\/)((dev|tests?)[-_.])?(requirements|constraints)([-_./](base|dev|tests?))?\.txt$/;

const isInstalled = (path: string): boolean =>
  manifestAt(path) !== undefined &&
  !NOT_THE_PRODUCT.test(path) &&
  (!isRequirementsFile(path) || USUAL_REQUIREMENTS.test(path));

/** A project without a lock file is left to one above it, or to one beside it that has a lock file. */
function needsOwnInstall({ manager, directory, lock }: Project, all: readonly Project[]): boolean {
  const above = upwardsFrom(directory).slice(1);
  const covers = (other: Project): boolean =>
    above.includes(other.directory) || (other.directory === directory && other.lock !== undefined);
  return lock !== undefined || !all.some((other) => other.manager.ecosystem === manager.ecosystem && covers(other));
}

/** The package managers' own installs for every project of a commit, as one command. */
export async function ownInstall(repository: Repository, commit: string, settings: Settings): Promise<string> {
  const base = await Snapshot.read(repository, { commit, tree: commit });
  const tree = remembering(treeReader({ blobs: new Blobs(repository) }, base));
  const manifests = base.inBase(isInstalled);
  const all = await projectsOf(
    manifests.map(([path]) => path),
    tree,
  );
  const commands: string[] = [];
  for (const project of all.filter((each) => needsOwnInstall(each, all))) {
    const command = await project.manager.install(project, tree);
    // Outside a virtual environment pip installs in the home, and only the sandbox makes that a private one.
    const rule = settings.sandbox ? 'PIP_BREAK_SYSTEM_PACKAGES=1' : 'PIP_REQUIRE_VIRTUALENV=1';
    if (command)
      commands.push(inDirectory(project.directory, project.manager === pip ? `${rule} ${command}` : command));
  }
  return commands.join(' && ');
}
