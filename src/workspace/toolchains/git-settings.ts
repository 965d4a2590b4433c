import { commandMayHoldKey, mentionsCredential, withoutUrlLogins } from '../../sandbox/credentials.ts';
import { type Repository, settingsOf } from '../git/git.ts';
import { quotedForGit } from '../git/quoting.ts';
import { usersGitFile } from '../git/settings.ts';

/** What changes how git treats files and history. Signing is left out, since it needs the user's keys. */
const CARRIED = new RegExp(
  `^(${[
    'user\\.(name|email)|init\\.defaultbranch|http\\.sslca(info|path)',
    'core\\.(autocrlf|eol|safecrlf|whitespace|quotepath|ignorecase|precomposeunicode|abbrev)',
    'filter\\..+\\.(clean|smudge|process|required)',
    '(alias|apply|blame|branch|color|diff|fetch|grep|log|merge|protocol|pull|push|rebase|safe|status|url)\\..+',
  ].join('|')})$`,
);
/** An encrypting filter often has its key in these commands, and in those that diff and merge its files. */
const COMMAND = /^(filter|diff|merge)\..+\.|^diff\.external$/;

function isCarried(key: string, value: string): boolean {
  const text = `${key} ${value}`;
  // An alias that runs a shell command may hold anything.
  const isScript = key.startsWith('alias.') && value.startsWith('!');
  if (isScript || (COMMAND.test(key) && commandMayHoldKey(value))) return false;
  return CARRIED.test(key) && !mentionsCredential(text) && withoutUrlLogins(text) === text;
}

function configLines(key: string, value: string): string {
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  const heading = rest.length > 0 ? `${section} ${quotedForGit(rest.join('.'))}` : section;
  return `[${heading}]\n\t${name} = ${quotedForGit(value)}\n`;
}

/** The user's global git settings as they apply in this repository, without credentials: files by their path in a home. */
export async function gitSettings(repository: Repository): Promise<Record<string, string>> {
  const global = (await settingsOf(repository)).filter(({ source }) => source === 'global');
  const lines = global.map(({ key, value = 'true' }) => (isCarried(key, value) ? configLines(key, value) : ''));
  return {
    '.gitconfig': lines.join(''),
    '.config/git/ignore': usersGitFile(global, 'ignore'),
    '.config/git/attributes': usersGitFile(global, 'attributes'),
  };
}
