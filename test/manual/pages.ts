import { readdirSync, readFileSync } from 'node:fs';
import { lexer, walkTokens } from 'marked';
import { packageFile } from '../../src/support/installation.ts';

export const MANUAL = [
  'README.md',
  ...readdirSync(packageFile('docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const textOf = (page) => readFileSync(packageFile(page), 'utf8');

/** The page's Markdown tokens of one type, such as `code`, `link` or `heading`, in order. */
export function tokensOf(page, type) {
  const found = [];
  void walkTokens(lexer(textOf(page)), (token) => {
    if (token.type === type) found.push(token);
  });
  return found;
}

/** A block's `name` is the word after its language, which readers do not see. */
export const blocksOf = (page) =>
  tokensOf(page, 'code').map(({ lang = '', text }) => {
    const [language, name] = lang.split(' ');
    return { language, name, text };
  });

/** Splits a `console` block into its commands, each with the output that the page shows. */
export const commandsOf = (text) =>
  text
    .split(/^\$ /m)
    .slice(1)
    .map((part) => {
      const [command] = /^(.*\\\n)*.*/.exec(part);
      return { command, shown: part.slice(command.length + 1) };
    });
