import { type Answer, treeData } from '../../jobs/job.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';
import { remembering } from '../check-files/tree.ts';
import { dependencyFiles } from '../dependency-files.ts';
import { treeReader } from '../tree-reader.ts';
import type { Verifier } from '../verifier.ts';
import type { Inquiry } from './manager.ts';
import { inDirectory, projectsOf } from './projects.ts';

/** One for each project in which a tree declares other dependencies than the base. */
export async function inquiriesInto(
  { history, checks, installs, settings }: Verifier,
  tree: Snapshot,
  passed: readonly string[] = [],
): Promise<Inquiry[]> {
  const base = remembering(treeReader(history, history.base));
  const result = remembering(treeReader(history, tree));
  // A manifest that is gone from a directory that is gone declares nothing.
  const projects = (await projectsOf(await dependencyFiles(history, tree), result)).filter(
    ({ files, lock }) => lock !== undefined || files.some((path) => tree.has(path)),
  );
  return projects.map((project) => {
    const ask = (question: string): Promise<Answer> => {
      const command = inDirectory(project.directory, `{ ${question}\n}`);
      return checks.once(`ask ${tree.tree} ${command}`, () => installs.ask({ tree: treeData(tree), command }));
    };
    return { ...project, base, result, hasSetup: settings.setup !== undefined, passed, ask };
  });
}
