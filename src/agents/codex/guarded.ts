import { bypassError, refuseWords, splitAtTerminator, takeFlag } from '../arguments.ts';
import { overrides } from './config.ts';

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

/** The user's arguments with the route. A session in Codex's shared background server would not get it. */
export function guardedArguments(args: string[], route: Record<string, unknown>): string[] {
  const { values, rest } = takeFlag(args, '--config', '-c');
  const [words, tail] = splitAtTerminator(rest.filter((word) => word !== '--no-daemon'));
  return ['--no-daemon', ...words, ...values.flatMap((setting) => ['-c', setting]), ...overrides(route), ...tail];
}
