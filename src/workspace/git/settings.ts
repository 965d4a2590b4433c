import { homedir } from 'node:os';
import { userPath } from '../../sandbox/hidden.ts';
import { readOrEmpty } from '../../support/files.ts';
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

const FILE_SETTINGS = { ignore: 'core.excludesfile', attributes: 'core.attributesfile' };

/** The text of the ignore rules or the attributes that the user has for all their repositories. */
export function usersGitFile(settings: readonly Setting[], name: keyof typeof FILE_SETTINGS): string {
  const chosen = settings.findLast(({ key }) => key === FILE_SETTINGS[name])?.value;
  return readOrEmpty(chosen?.replace(/^~(?=\/)/, homedir) ?? userPath(`.config/git/${name}`));
}
