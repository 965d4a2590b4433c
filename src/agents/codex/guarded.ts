import { bypassError, refuseWords, splitAtTerminator, takeFlag } from '../arguments.ts';
import { variablesMatching } from '../user-files.ts';
import type { AgentCommand } from '../vendor.ts';
import { overrides } from './config.ts';
import type { Route } from './route.ts';

/** Codex's defaults. Unless the second is set, a logout goes to the host of the first, which the route changes. */
const LOGIN_URLS = {
  CODEX_REFRESH_TOKEN_URL_OVERRIDE: 'https://auth.openai.com/oauth/token',
  CODEX_REVOKE_TOKEN_URL_OVERRIDE: 'https://auth.openai.com/oauth/revoke',
};

const ROUTING_KEY =
  /^(profiles?|model_providers?|openai_base_url|hooks|features(\.(codex_)?hooks|\.enable_request_compression|$))\b/;

/** Refuses a command line by which Codex would choose its own way to a model. */
export function refuseOtherRoutes(args: string[]): void {
  refuseWords(args, '--oss --local-provider --remote --cloud', 'cloud queue remote-control');
  const set = takeFlag(args, '--config', '-c').values.map(
    (setting) => setting.split('=')[0]?.replace(/["'\s]/g, '') ?? '',
  );
  const toggled = ['--enable', '--disable'].flatMap((flag) =>
    takeFlag(args, flag).values.map((name) => `features.${name}`),
  );
  const key = [...set, ...toggled].find((name) => ROUTING_KEY.test(name));
  if (key) throw bypassError(`The setting ${key}`);
}

/** The user's command line with the route. A session in Codex's shared background server would not get it. */
export function guardedLaunch(args: string[], route: Route): AgentCommand {
  const { values, rest } = takeFlag(args, '--config', '-c');
  const [words, tail] = splitAtTerminator(rest.filter((word) => word !== '--no-daemon'));
  const own: Record<string, string> = { ...LOGIN_URLS, ...variablesMatching(/^CODEX_\w+_URL_OVERRIDE$/) };
  // Commands inherit Codex's variables. They get the values that they would have without the guard.
  const restored = Object.keys(route.env).map((name) => [`shell_environment_policy.set.${name}`, own[name] ?? '']);
  const settings = { ...route.settings, ...Object.fromEntries(restored) };
  return {
    args: ['--no-daemon', ...words, ...values.flatMap((setting) => ['-c', setting]), ...overrides(settings), ...tail],
    env: { ...route.env, CODEX_REVOKE_TOKEN_URL_OVERRIDE: own.CODEX_REVOKE_TOKEN_URL_OVERRIDE ?? '' },
  };
}
