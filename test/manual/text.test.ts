import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS, findCommand } from '../../src/cli/commands.ts';
import { parseArguments } from '../../src/cli/parse.ts';
import { packageFile } from '../../src/support/installation.ts';
import { blocksOf, MANUAL, textOf, tokensOf } from './pages.ts';

const whole = MANUAL.map(textOf).join('\n');

/** Has the shell split a command into words, with globs off and no variables. */
const wordsOf = (command) =>
  execFileSync('sh', ['-fc', `printf '%s\\0' ${command}`], {
    env: { PATH: process.env.PATH, QUEUE: 'redis://host' },
    encoding: 'utf8',
  })
    .split('\0')
    .slice(0, -1);

test('fak takes each command that the manual gives without its output', async () => {
  const scripts = MANUAL.flatMap(blocksOf).filter(({ language }) => language === 'sh');
  const commands = scripts.flatMap(({ text }) => [
    ...text.matchAll(/(?:^|\| |&& |\$\(|nohup |-- )fak ((?:"[^"]*"|\\\n|[^\n|>&#)])+)/gm),
  ]);
  expect(commands.length).toBeGreaterThan(30);
  for (const [, command] of commands) {
    const found = findCommand(wordsOf(command));
    expect(found, command).toBeDefined();
    const { options, flagsFirst, maxPositionals = 0 } = await found.entry[2]();
    expect(parseArguments(found.args, options, flagsFirst).positionals.length, command).toBeLessThanOrEqual(
      maxPositionals,
    );
  }
});

test('the manual has every command and every flag, and no flag that fak lacks', async () => {
  const options = await Promise.all(COMMANDS.map(async ([, , load]) => Object.keys((await load()).options)));
  const flags = new Set(options.flat().map((flag) => `--${flag}`));
  expect(COMMANDS.map(([name]) => `fak ${name}`).filter((name) => !textOf('docs/commands.md').includes(name))).toEqual(
    [],
  );
  expect([...flags].filter((flag) => !whole.includes(flag))).toEqual([]);

  const spans = MANUAL.flatMap((page) => tokensOf(page, 'codespan')).filter(({ text }) => /^(--|fak )/.test(text));
  const named = spans.flatMap(({ text }) => text.replace(/".*"/, '').match(/--[\w-]+/g) ?? []);
  expect(named.filter((flag) => !flags.has(flag) && flag !== '--help')).toEqual([]);
});

test('every link leads to a file and a heading', () => {
  const anchorOf = ({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = [...MANUAL, 'CHANGELOG.md', 'CLAIMS.md'].flatMap((page) =>
    [...tokensOf(page, 'link'), ...tokensOf(page, 'image')]
      .filter(({ href }) => {
        if (URL.canParse(href)) return false;
        const [path, anchor] = href.split('#');
        const target = path ? join(dirname(page), path) : page;
        return (
          !existsSync(packageFile(target)) || (anchor && !tokensOf(target, 'heading').map(anchorOf).includes(anchor))
        );
      })
      .map(({ href }) => `${page}: ${href}`),
  );
  expect(broken).toEqual([]);
});

test('the README leads to every page, and the whole is at most 25,000 words', () => {
  expect(MANUAL.slice(1).filter((page) => !textOf('README.md').includes(`(${page})`))).toEqual([]);
  expect(whole.match(/\S+/g).length).toBeLessThanOrEqual(25_000);
});
