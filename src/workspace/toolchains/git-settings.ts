import { homedir } from 'node:os';
import { mentionsCredential, withoutUrlLogins } from '../../sandbox/credentials.ts';
import { readOrEmpty } from '../../support/files.ts';
import { type Repository, settingsOf } from '../git/git.ts';
import { quotedForGit } from '../git/quoting.ts';

/** What changes how git treats files and history. Signing is left out, since it needs the user's keys. */
const CARRIED = new RegExp(
  `^(${[
    'user\\.(name|email)|init\\.defaultbranch|http\\.sslca(info|path)',
    'core\\.(autocrlf|eol|safecrlf|whitespace|quotepath|ignorecase|precomposeunicode|abbrev)',
    '(alias|apply|blame|branch|color|diff|fetch|filter|grep|log|merge|protocol|pull|push|rebase|safe|status|url)\\..+',
  ].join('|')})$`,
);
/** Settings that name a file, and where git looks for that file when they are not set. */
const FILES = new Map([
  ['core.excludesfile', '.config/git/ignore'],
  ['core.attributesfile', '.config/git/attributes'],
]);

function isCarried(key: string, value: string): boolean {
  const text = `${key} ${value}`;
  // An alias that runs a shell command may hold anything.
  const isScript = key.startsWith('alias.') && value.startsWith('!');
  return CARRIED.test(key) && !isScript && !mentionsCredential(text) && withoutUrlLogins(text) === text;
}

function configLines(key: string, value: string): string {
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  const heading = rest.length > 0 ? `${section} ${quotedForGit(rest.join('.'))}` : section;
  return `[${heading}]\n\t${name} = ${quotedForGit(value)}\n`;
}

/** The user's global git settings as they apply in this repository, without credentials: files by their path in a home. */
export async function gitSettings(repository: Repository): Promise<Record<string, string>> {
  const files = { '.gitconfig': '' } as Record<string, string>;
  for (const { source, key, value = 'true' } of await settingsOf(repository)) {
    if (source !== 'global') continue;
    const file = FILES.get(key);
    if (file) files[file] = readOrEmpty(value.replace(/^~(?=\/)/, homedir));
    else if (isCarried(key, value)) files['.gitconfig'] += configLines(key, value);
  }
  return files;
}
