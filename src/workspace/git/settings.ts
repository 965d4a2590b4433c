import { splitRecords } from '../file-names.ts';

/** One line of git's settings. Where a key has several, the last one counts. */
export interface Setting {
  /** Such as `global` with `--show-scope`, and `file:.git/config` with `--show-origin`. */
  source: string;
  key: string;
  /** A key without one means `true`. */
  value?: string;
}

export const SETTINGS_QUERY = ['config', '--list', '--show-scope', '-z'];

/** Reads what `git config -z` prints with either `--show-scope` or `--show-origin`. */
export function parseSettings(output: Buffer): Setting[] {
  const records = splitRecords(output);
  return records.flatMap((source, at) => {
    if (at % 2) return [];
    const [key = '', ...lines] = (records[at + 1] ?? '').split('\n');
    return [{ source, key, value: lines.length > 0 ? lines.join('\n') : undefined }];
  });
}
