import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readOrEmpty } from './files.ts';

const TOKEN_FIELD = /(?:token|key)"\s*:\s*"([^"]+)"/gi;

export function codexHome(): string {
  return resolve(process.env.CODEX_HOME || join(homedir(), '.codex'));
}

export function claudeHome(): string {
  return resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));
}

/** If we cannot read a login, neither can the agent. */
/** The file in which Claude Code keeps its account and what it knows of each project. */
export function claudeStateFile(): string {
  return join(process.env.CLAUDE_CONFIG_DIR ? claudeHome() : homedir(), '.claude.json');
}

function tokensIn(path: string): string[] {
  return [...readOrEmpty(path).matchAll(TOKEN_FIELD)].map(([, token = '']) => token);
}

export function codexTokens(): string[] {
  return tokensIn(join(codexHome(), 'auth.json'));
}

export function claudeTokens(): string[] {
  return tokensIn(join(claudeHome(), '.credentials.json'));
}
