import { writeFileSync } from 'node:fs';
import { findWave, type RunQuery } from '../../app/find-run.ts';
import { reportData } from '../../app/report.ts';
import { EXIT } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { htmlReport } from '../../view/report/html.ts';
import { markdownReport } from '../../view/report/markdown.ts';
import { choice, type Flags, referenceOptions, runQuery, text } from '../options.ts';

export const usage = '[RUN] [flags]';
export const details = `
The page is one HTML file that loads nothing and runs no script. The Markdown fits GitHub's limit, and names no
directory of this machine. It takes a wave too.`;
export const examples = [
  ['fak report --out report.html', 'One page to open in a browser or to send'],
  ['fak report --format md | gh pr create --head fak/RUN --fill --body-file -', "A pull request's body"],
];
export const options = {
  out: text('FILE', 'Write it to this file (default: standard output)'),
  format: choice(['html', 'md'], 'The form (default: md for a file named *.md, else html)'),
  ...referenceOptions,
};
export const maxPositionals = 1;

async function runReport(query: RunQuery, format: 'html' | 'md'): Promise<string> {
  const { status, diffs, checkout } = await reportData(query);
  return format === 'md' ? markdownReport(status, diffs, checkout) : htmlReport(status, diffs);
}

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const { out = '-', format = /\.(md|markdown)$/i.test(out) ? 'md' : 'html' } = flags;
  const query = runQuery(flags, words);
  const wave = await findWave(query);
  const report = await (wave ? (await import('../wave.ts')).waveReport(wave, format) : runReport(query, format));
  if (out === '-') {
    process.stdout.write(report);
  } else {
    writeFileSync(out, report);
    process.stderr.write(`Wrote ${oneLine(out, 1000)}\n`);
  }
  return EXIT.ok;
}
