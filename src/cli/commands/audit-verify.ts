import { statSync } from 'node:fs';
import { verifyAuditLog } from '../../gateway/audit.ts';
import { EXIT, FakError, unlessMissing, usageError } from '../../support/errors.ts';
import { goJson } from '../../support/json.ts';
import { oneLine, plural } from '../../support/text.ts';
import { type Flags, jsonOption } from '../options.ts';

export const usage = 'FILE [--json]';
export const details = `
Each row of the log holds a hash of the rows before it, so an edited or removed row shows. Rows that were cut off
its end do not: for those, compare the last hash with one that you kept.`;
export const examples = [
  ['fak audit verify audit.jsonl', 'Exit 0 if the log is intact, else 1 with its first bad row'],
];
export const options = jsonOption;
export const maxPositionals = 1;

export async function run({ json }: Flags<typeof options>, [file]: string[]): Promise<number> {
  if (!file) throw usageError(`name the log, as in: ${examples[0]?.[0]}`);
  const name = oneLine(file, 1000);
  if (!unlessMissing(() => statSync(file))?.isFile()) throw new FakError(`${name} is not a file; name an audit log`);
  const verdict = verifyAuditLog(file);
  if (json) process.stdout.write(goJson(verdict));
  if (!verdict.intact) throw new FakError(`${name} is broken at row ${verdict.row}: ${verdict.problem}`);
  const end = verdict.rows > 0 ? `, ending in ${verdict.hash}` : '';
  if (!json) process.stdout.write(`${name} is intact: ${plural(verdict.rows, 'row')}${end}\n`);
  return EXIT.ok;
}
