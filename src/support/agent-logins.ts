import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

const TOKEN_FIELD = /(?:token|key)"\s*:\s*"([^"]+)"/gi;

export function codexHome(): string {
  return resolve(process.env.CODEX_HOME || join(homedir(), '.codex'));
}

export function claudeHome(): string {
  return resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));
}

function tokensIn(path: string): string[] {
  try {
    return [...readFileSync(path, 'utf8').matchAll(TOKEN_FIELD)].map(([, token = '']) => token);
  } catch {
    // If we cannot read the login, neither can the agent.
    return [];
  }
}

export function codexTokens(): string[] {
  return tokensIn(join(codexHome(), 'auth.json'));
}

export function claudeTokens(): string[] {
  return tokensIn(join(claudeHome(), '.credentials.json'));
}
