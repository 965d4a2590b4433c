import { join } from 'node:path';
import { usageError } from '../../support/errors.ts';
import { listIfThere } from '../../support/files.ts';
import { managedError, readSettings } from '../user-files.ts';

export interface Settings {
  [key: string]: unknown;
  model?: string;
  apiKeyHelper?: string;
  env?: Record<string, string>;
  sandbox?: { [key: string]: unknown; enabled?: boolean };
  hooks?: { [event: string]: object[] | undefined };
}

export const readClaudeSettings = (path: string): Settings => readSettings(path, 'JSON', JSON.parse);

/** Later layers win. */
export function mergeSettings(layers: Settings[]): Settings {
  const merged = (key: 'env' | 'sandbox'): object => Object.assign({}, ...layers.map((layer) => layer[key]));
  return Object.assign({}, ...layers, { env: merged('env'), sandbox: merged('sandbox') });
}

/** Each sends requests to a service by another way than ANTHROPIC_BASE_URL. */
const OTHER_ROUTES = [
  ...'BEDROCK VERTEX FOUNDRY MANTLE GATEWAY ANTHROPIC_AWS ANTHROPIC_GOOGLE_CLOUD'
    .split(' ')
    .map((service) => `CLAUDE_CODE_USE_${service}`),
  'ANTHROPIC_UNIX_SOCKET',
];

function otherRouteIn(env: NodeJS.ProcessEnv = {}): string | undefined {
  return OTHER_ROUTES.find((name) => !/^(0|false|no|off|)$/i.test(env[name] ?? ''));
}

export function refuseOtherRoutes(env: NodeJS.ProcessEnv): void {
  const route = otherRouteIn(env);
  if (route) {
    throw usageError(
      `${route} would take Claude Code round fak's gateway and its token cap. Unset it, in the environment or in Claude Code's settings.`,
    );
  }
}

/** A company's settings beat ours, so those that would undo them are refused. `confined` is false under `fak guard`. */
export function readManagedSettings(confined: boolean): Settings {
  const directory = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
  const dropIns = listIfThere(join(directory, 'managed-settings.d')).filter((name) => /^[^.].*\.json$/.test(name));
  const names = ['managed-settings.json', ...dropIns.sort().map((name) => `managed-settings.d/${name}`)];
  const paths = names.map((name) => join(directory, name));
  const layers = paths.map(readClaudeSettings);
  const managed = mergeSettings(layers);
  const setting = overridingSetting(managed, confined);
  if (!setting) return managed;
  const source = layers.findLastIndex((layer) => overridingSetting(layer, confined) === setting);
  throw managedError('Claude Code', setting, paths[source] ?? directory);
}

function overridingSetting(managed: Settings, confined: boolean): string | undefined {
  const overriding = {
    ANTHROPIC_BASE_URL: managed.env?.ANTHROPIC_BASE_URL,
    disableAllHooks: managed.disableAllHooks,
    allowManagedHooksOnly: managed.allowManagedHooksOnly,
    'sandbox.enabled': confined && managed.sandbox?.enabled === false,
  };
  return otherRouteIn(managed.env) ?? Object.entries(overriding).find(([, isSet]) => isSet)?.[0];
}
