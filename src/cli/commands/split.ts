import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { refPrefix } from '../../journal/layout.ts';
import { formatTaskFile } from '../../plan/task-file.ts';
import { launchRun } from '../../run/launch.ts';
import { assign } from '../../run/split.ts';
import { EXIT, FakError, usageError } from '../../support/errors.ts';
import { removeTrees } from '../../support/files.ts';
import { grouped } from '../../support/text.ts';
import { deleteRefs } from '../../workspace/publish.ts';
import { superviseHere } from '../foreground.ts';
import { type LaunchFlags, launchOptions, readLaunchRequest } from '../launch-request.ts';
import { printJson } from '../print-status.ts';

export const usage = 'TEXT [flags]';
export const examples = [
  ['fak ultracode split "Finish the parser" --check "npm test" > task.yaml', 'Then edit it, and run it with --task'],
];
export const options = launchOptions;
export const maxPositionals = 1;

export async function run(flags: LaunchFlags, [text]: string[]): Promise<number> {
  const request = await readLaunchRequest(flags, { text });
  if (request.settings.backend === 'command')
    throw usageError('The command backend has no lead to ask. Use --backend codex or claude.');
  const task = { ...request.task, assignments: undefined };
  // A split is not a run, so its journal goes where no command will look for one.
  const home = mkdtempSync(join(tmpdir(), 'fak-split-'));
  try {
    const { session, status } = await superviseHere(
      (onEntry) =>
        launchRun({ ...request, task, home, onEntry: (entry) => entry.type !== 'stopped' && onEntry(entry) }),
      (running) => assign(running).then(() => undefined),
    );
    await deleteRefs(session.repository, [refPrefix(session.location.id)]);
    const assignments = [...session.journal.state.works.values()].map(({ spec }) => spec);
    if (assignments.length === 0) throw new FakError(`The lead gave no split. ${status.outcome.reason}`);
    const file = await formatTaskFile({ ...task, assignments }, request.settings.task_checks);
    if (flags.json) printJson((await import('yaml')).parse(file));
    else process.stdout.write(file);
    process.stderr.write(
      `The lead took ${grouped(status.budget.counted_tokens)} tokens. Read its checks: in a task file they are yours, and count as proof.\n`,
    );
    return EXIT.ok;
  } finally {
    await removeTrees([home]);
  }
}
