import type { RunState } from '../journal/state.ts';
import { findUnsavedWork } from '../run/unsaved-work.ts';
import type { Status } from '../status/schema.ts';
import { listed } from '../support/text.ts';
import type { Repository } from '../workspace/git/git.ts';

/** The status of a crashed run, with the work that is only in its workspaces. */
export async function withUnsavedWork(status: Status, repository: Repository, state: RunState): Promise<Status> {
  const { found, warnings } = await findUnsavedWork(repository, state);
  for (const [id, { changed }] of found) {
    if (changed.length === 0) continue;
    const message = `${id} changed ${listed(changed)}, and that work is still in its workspace. \`diff\` shows it, and \`resume\` and \`cancel\` keep it.`;
    warnings.push({ code: 'unsaved_work', message });
  }
  return {
    ...status,
    assignments: status.assignments.map((each) => ({ ...each, changed: found.get(each.id)?.changed ?? each.changed })),
    warnings: [...status.warnings, ...warnings],
  };
}
