import { existsSync } from 'node:fs';
import { claudeTokens, codexTokens } from '../support/agent-logins.ts';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i;
const URL_LOGIN = /(?<=:\/\/)[^\s/]+(?=@)/g;
/** Shorter values, such as `true`, are ordinary words as well. */
const SHORTEST_SECRET = 12;

/** A variable such as `SSH_KEY_FILE` only names a secret. A key in base64 may start with a slash too. */
const isPath = (value: string): boolean => value.startsWith('/') && existsSync(value);

/** Replaces the environment's keys, tokens and URL logins, the agents' logins and `extra`, wherever a text repeats them. */
export function redactor(extra: readonly string[] = []): (text: string) => string {
  const inVariables = Object.entries(process.env).flatMap(([name, value = '']) => [
    // Output is redacted in blocks of lines, so a key of several lines is looked for line by line.
    ...(SECRET_NAME.test(name) ? value.split('\n') : []),
    ...(value.match(URL_LOGIN) ?? []),
  ]);
  // The longest go first, since one may contain another.
  const secrets = [...new Set([...inVariables, ...codexTokens(), ...claudeTokens(), ...extra])]
    .filter((secret) => secret.length >= SHORTEST_SECRET && !isPath(secret))
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, '[redacted]'), text);
}
