import { StoredJournal } from '../journal/file.ts';
import { type Home, homeOf, type RunLocation } from '../journal/layout.ts';
import { findRun } from '../status/find.ts';
import { repositoryOf } from '../status/origin.ts';
import { readRun, statusOf } from '../status/read.ts';
import type { Status } from '../status/schema.ts';
import { receiptStatus } from '../status/without-journal.ts';
import { FakError } from '../support/errors.ts';
import type { Repository } from '../workspace/git/git.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { type Flags, homeOption, text } from './options.ts';

/** The flags of every command that takes `[RUN]`. */
export const referenceOptions = {
  ...homeOption,
  session: text('ID', 'The latest run of this session, in place of RUN'),
};
type ReferenceFlags = Flags<typeof referenceOptions>;

export interface RunReference {
  location: RunLocation;
  repository: Repository;
  /** Reads it afresh each time. */
  status: () => Promise<Status>;
}

/** With `--home`, runs can be read from outside any repository. */
export async function openHome(chosen: string | undefined): Promise<{ home: Home; repository?: Repository }> {
  const repository = chosen ? await findRepository().catch(() => undefined) : await findRepository();
  return { home: homeOf(repository?.commonDir ?? '', chosen), repository };
}

/** The status of a run, or of a receipt that has no journal. */
export async function findStatus(
  flags: ReferenceFlags,
  prefix?: string,
): Promise<Partial<RunReference> & Pick<RunReference, 'status'>> {
  const { home, repository: here } = await openHome(flags.home);
  const found = findRun(home, { prefix, session: flags.session, worktree: here?.root });
  if (typeof found !== 'string') return { status: () => receiptStatus(home, found) };
  const location = { home, id: found };
  const launchedFrom = home.chosen ? new StoredJournal(location).launch()?.worktree : undefined;
  const repository = await repositoryOf(home, launchedFrom, here);
  return { location, repository, status: () => statusOf(location, readRun(location), repository) };
}

/** A run that has a journal and a repository. */
export async function findJournalledRun(flags: ReferenceFlags, prefix?: string): Promise<RunReference> {
  const { location, repository, status } = await findStatus(flags, prefix);
  if (!location)
    throw new FakError('That run has a receipt and no journal, so only `fak ultracode status` can read it.');
  return { location, repository: repository ?? (await findRepository()), status };
}
