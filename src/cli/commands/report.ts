import { writeFileSync } from 'node:fs';
import pLimit from 'p-limit';
import type { AssignmentStatus, Status } from '../../status/schema.ts';
import { EXIT } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { htmlReport } from '../../view/report/html.ts';
import { markdownReport } from '../../view/report/markdown.ts';
import { diffBetween } from '../../workspace/git/diff.ts';
import { GitError, type Repository } from '../../workspace/git/git.ts';
import { choice, type Flags, text } from '../options.ts';
import { findJournalledRun, referenceOptions } from '../run-reference.ts';

export const usage = '[RUN] [flags]';
export const examples = [
  ['fak ultracode report --out report.html', 'One page to open in a browser or to send'],
  ['fak ultracode report --format md | gh pr create --head fak/RUN --fill --body-file -', "A pull request's body"],
];
export const options = {
  out: text('FILE', 'Write it to this file (default: standard output)'),
  format: choice(['html', 'md'], 'The form (default: md for a file named *.md, else html)'),
  ...referenceOptions,
};
export const maxPositionals = 1;

/** An effect that git no longer has is reported by its file names alone. */
async function effectDiffs(repository: Repository, { assignments }: Status): Promise<Map<string, string>> {
  const diffs = new Map<string, string>();
  const changing = assignments.filter(({ commit, changed }) => commit && changed.length > 0);
  const limit = pLimit(4);
  const read = async ({ id, commit }: AssignmentStatus): Promise<void> => {
    try {
      diffs.set(id, (await diffBetween(repository, `${commit}^`, `${commit}`, ['-p', '-M'])).toString());
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
    }
  };
  await Promise.all(changing.map((assignment) => limit(read, assignment)));
  return diffs;
}

export async function run(flags: Flags<typeof options>, [prefix]: string[]): Promise<number> {
  const { out = '-', format = /\.(md|markdown)$/i.test(out) ? 'md' : 'html' } = flags;
  const found = await findJournalledRun(flags, prefix);
  const status = await found.status();
  const diffs = await effectDiffs(found.repository, status);
  const report = format === 'md' ? markdownReport(status, diffs, found.repository.root) : htmlReport(status, diffs);
  if (out === '-') {
    process.stdout.write(report);
  } else {
    writeFileSync(out, report);
    process.stderr.write(`Wrote ${oneLine(out, 1000)}\n`);
  }
  return EXIT.ok;
}
