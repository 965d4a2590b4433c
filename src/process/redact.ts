import { claudeTokens, codexTokens } from '../support/agent-logins.ts';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i;
/** Shorter values, such as `true`, are ordinary words as well. */
const SHORTEST_SECRET = 12;

/** Replaces the environment's keys and tokens, the agents' logins and `extra`, wherever a text repeats them. */
export function redactor(extra: readonly string[] = []): (text: string) => string {
  const inVariables = Object.keys(process.env).flatMap((name) =>
    SECRET_NAME.test(name) ? (process.env[name] ?? []) : [],
  );
  // The longest go first, since one may contain another.
  const secrets = [...new Set([...inVariables, ...codexTokens(), ...claudeTokens(), ...extra])]
    .filter((secret) => secret.length >= SHORTEST_SECRET && !secret.startsWith('/'))
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, '[redacted]'), text);
}
