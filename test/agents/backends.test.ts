import { expect, test } from 'vitest';
import { assertUsable, configuredModel, defaultBackend } from '../../src/agents/backends.ts';
import { transcriptSteps } from '../../src/agents/transcript.ts';
import { oneAgent } from '../support/one-agent.ts';

/** A machine with only these programs. None of them is ever started. */
function machine(programs, env = {}, files = {}) {
  const world = oneAgent('command', { env });
  world.write({ ...Object.fromEntries(programs.split(' ').map((name) => [`bin/${name}`, '#!/bin/false'])), ...files });
  process.env.PATH = `${world.root}/bin`;
}

const ALL = 'codex claude bwrap socat';
const config = (text) => ({ 'home/.codex/config.toml': text });
const settings = (text) => ({ 'home/.claude/settings.json': text });

test.for([
  [ALL, 'codex'],
  ['claude', 'claude'],
  ['git', undefined],
])('with %s installed, the default is %s', ([programs, backend]) => {
  machine(programs);
  expect(defaultBackend()).toBe(backend);
});

test.for([
  ['codex', 1, 'npm i -g @openai/codex', 'claude'],
  ['claude', 1, 'npm i -g @anthropic-ai/claude-code', 'codex'],
  ['claude', 1, 'apt install bubblewrap socat', 'claude'],
  ['codex', 1, 'codex login', ALL, { CODEX_API_KEY: '' }],
  ['claude', 1, 'claude auth login', ALL, { ANTHROPIC_API_KEY: undefined }],
  ['codex', 1, 'Set P_KEY', ALL, {}, config('model_provider="p"\nmodel_providers.p.env_key="P_KEY"')],
  ['codex', 2, 'round', ALL, {}, config('model_provider="amazon-bedrock"')],
  ['codex', 2, 'Responses API', ALL, {}, config('model_provider="p"\nmodel_providers.p.wire_api="chat"')],
  ['codex', 2, 'not defined', ALL, {}, config('model_provider="p"')],
  ['codex', 2, 'config.toml is not valid TOML (line 2). Mend', ALL, {}, config('a=1\nkey = sk-unquoted')],
  ['claude', 2, 'CLAUDE_CODE_USE_BEDROCK', ALL, { CLAUDE_CODE_USE_BEDROCK: '1' }],
  ['claude', 2, 'CLAUDE_CODE_USE_VERTEX', ALL, {}, settings('{"env":{"CLAUDE_CODE_USE_VERTEX":1}}')],
  ['claude', 2, 'not valid JSON', ALL, {}, settings('{')],
  ['command', 2, '--agent-command', ALL],
])('%s is refused with exit %i and "%s"', async ([backend, exitCode, message, ...rest]) => {
  machine(...rest);
  const refusal = { exitCode, message: expect.stringContaining(message) };
  await expect(assertUsable(backend, { sandbox: true })).rejects.toMatchObject(refusal);
});

test.for([
  ['claude', 'claude', { CLAUDE_CODE_USE_BEDROCK: '0' }],
  ['codex', 'codex', { CODEX_API_KEY: undefined }, config('model_provider="ollama"')],
  ['codex', 'codex', { CODEX_API_KEY: undefined }, config('cli_auth_credentials_store="keyring"')],
])('%s without a sandbox needs nothing more (%#)', async ([backend, ...rest]) => {
  machine(...rest);
  await expect(assertUsable(backend, { sandbox: false })).resolves.toBeUndefined();
  expect(await configuredModel(backend)).toBeUndefined();
});

test.for([
  'plain words',
  '{"status":"done"}',
  '{"type":"item.completed"}',
  '{"type":"user","session_id":"x"}',
  '{"type":"error","message":5}',
  '{',
])('a log line %s that is no vendor’s event stays text', (text) =>
  expect(transcriptSteps(text)).toEqual([{ kind: 'text', text }]),
);
