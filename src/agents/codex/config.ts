import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'smol-toml';
import { codexHome } from '../../support/agent-logins.ts';
import { usageError } from '../../support/errors.ts';
import { describeSystemError } from '../../support/system-error.ts';
import { managedError, readSettings } from '../user-files.ts';

export interface Provider {
  name?: string;
  base_url?: string;
  wire_api?: string;
  env_key?: string;
  experimental_bearer_token?: string;
  auth?: { command: string; args?: string[]; cwd?: string };
  aws?: unknown;
  requires_openai_auth?: boolean;
  stream_idle_timeout_ms?: number;
  query_params?: Record<string, string>;
  http_headers?: Record<string, string>;
  env_http_headers?: Record<string, string>;
}

export interface Config {
  [key: string]: unknown;
  model?: string;
  model_provider?: string;
  model_providers?: Record<string, Provider>;
  openai_base_url?: string;
  chatgpt_base_url?: string;
  cli_auth_credentials_store?: string;
  features?: { hooks?: boolean };
  profile?: string;
  profiles?: Record<string, Config>;
}

const LOCAL_PORTS: Record<string, number> = { ollama: 11434, lmstudio: 1234 };

function localProvider(id: string): Provider | undefined {
  const { CODEX_OSS_BASE_URL, CODEX_OSS_PORT } = process.env;
  const port = LOCAL_PORTS[id];
  return port ? { base_url: CODEX_OSS_BASE_URL || `http://localhost:${CODEX_OSS_PORT || port}/v1` } : undefined;
}

export function isAzure({ name, base_url }: Provider): boolean {
  return /azure/i.test(`${name} ${base_url}`);
}

const MANAGED_CONFIG = '/etc/codex/managed_config.toml';
const REQUIREMENTS = '/etc/codex/requirements.toml';

/** The settings that name a file. With a local model they replace Codex's long instructions, or describe the model. */
const FILE_SETTINGS = ['model_instructions_file', 'model_catalog_json'];

/** As in Codex, a relative path starts at the directory of the file that sets it. */
function read(path: string): Config {
  const config = readSettings(path, 'TOML', parse) as Config;
  for (const layer of [config, ...Object.values(config.profiles ?? {})]) {
    for (const key of FILE_SETTINGS) {
      const named = layer[key];
      if (typeof named === 'string') layer[key] = resolve(dirname(path), named.replace(/^~(?=\/)/, homedir));
    }
  }
  return config;
}

/** The text of each file that a setting names, by that setting. The sandbox may hide the file itself. */
export function readNamedFiles(config: Config): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const key of FILE_SETTINGS) {
    const path = config[key];
    try {
      if (typeof path === 'string') texts[key] = readFileSync(path, 'utf8');
    } catch (error) {
      throw usageError(`Codex's ${key} names ${String(path)}, which cannot be read: ${describeSystemError(error)}.`);
    }
  }
  return texts;
}

function refuseFirst(path: string, overriding: Record<string, unknown>): void {
  const setting = Object.keys(overriding).find((name) => overriding[name]);
  if (setting) throw managedError('Codex', setting, path);
}

/**
 * A company's settings beat our command line, so those that would undo it are refused. Unless they allow
 * `workspace-write`, Codex drops our permissions for a read-only sandbox in which the login can be read.
 */
export function readManagedConfig(confined: boolean): Config {
  const managed = read(MANAGED_CONFIG);
  refuseFirst(MANAGED_CONFIG, {
    model_provider: managed.model_provider,
    'features.hooks': managed.features?.hooks === false,
    sandbox_mode: confined && (managed.sandbox_mode ?? 'workspace-write') !== 'workspace-write',
  });
  const { allow_managed_hooks_only, features, allowed_sandbox_modes: modes } = read(REQUIREMENTS);
  refuseFirst(REQUIREMENTS, {
    allow_managed_hooks_only,
    'features.hooks': features?.hooks === false,
    allowed_sandbox_modes: confined && Array.isArray(modes) && !modes.includes('workspace-write'),
  });
  return managed;
}

/** The system's configuration, the user's over it, and their profile over both. */
export function readConfig(chosenProfile?: string): Config {
  const layers = [read('/etc/codex/config.toml'), read(join(codexHome(), 'config.toml'))];
  const profile = chosenProfile ?? layers.findLast((layer) => layer.profile)?.profile;
  if (profile) {
    layers.push(...layers.map((layer) => layer.profiles?.[profile] ?? {}));
    layers.push(read(join(codexHome(), `${profile}.config.toml`)));
  }
  return Object.assign({}, ...layers, {
    model_providers: Object.assign({}, ...layers.map((layer) => layer.model_providers)),
  });
}

export function chosenProvider({ model_provider: id = 'openai', model_providers, openai_base_url }: Config): Provider {
  if (id === 'openai') {
    const env_http_headers = { 'OpenAI-Organization': 'OPENAI_ORGANIZATION', 'OpenAI-Project': 'OPENAI_PROJECT' };
    return { base_url: openai_base_url, requires_openai_auth: true, env_http_headers };
  }
  const provider = model_providers?.[id] ?? localProvider(id);
  const refuse = (why: string): Error =>
    usageError(`Codex's model_provider "${id}" ${why}. Choose another in ${join(codexHome(), 'config.toml')}.`);
  if (id.startsWith('amazon-bedrock') || provider?.aws) throw refuse("would go round fak's gateway and its token cap");
  if (!provider) throw refuse('is not defined under model_providers');
  if ((provider.wire_api ?? 'responses') !== 'responses') throw refuse('does not speak the Responses API');
  return provider;
}

/** A value as TOML on one line. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  const fields = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{${fields.map(([key, inner]) => `${inline(key)}=${inline(inner)}`).join(',')}}`;
}

/** Settings as Codex's `-c` arguments. */
export function overrides(settings: Record<string, unknown>): string[] {
  return Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : ['-c', `${key}=${inline(value)}`],
  );
}
