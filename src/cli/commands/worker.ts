import { DEFAULT_SLOTS, lendMachine } from '../../app/worker.ts';
import { parseInteger } from '../../plan/values.ts';
import { EXIT } from '../../support/errors.ts';
import { workerLine } from '../../view/worker-lines.ts';
import { interruptible } from '../interruption.ts';
import { launchOptions, layerOf } from '../launch-options.ts';
import { describedAs, type Flags, text, underHeading, value } from '../options.ts';
import { printNote } from '../output.ts';

const { queue, backend, upstream, policy, env, network } = launchOptions;

export const usage = '--queue URL [flags]';
export const details = `
It does the agents' turns and the checks of runs that are given the same --queue, in its own sandbox and with its
own login. It needs no clone of their repository.

Whoever can write to that Redis can run confined code here and spend your tokens. Beyond loopback the Redis must
have a password: give it in FAK_QUEUE_PASSWORD.`;
export const examples = [
  ['fak worker --queue redis://build-host:6379 --slots 4', 'Take jobs, with the password in FAK_QUEUE_PASSWORD'],
  ['fak worker --queue redis://build-host:6379 --network setup', 'Let their setup install dependencies'],
];
export const options = {
  queue: { ...queue, group: undefined, describe: 'The Redis to take jobs from' },
  slots: value('N', `How many agents, and how many checks, may run at once (default: ${DEFAULT_SLOTS})`, (count) =>
    parseInteger(count, 1),
  ),
  name: text('NAME', "What runs call this worker (default: the host's name and its process id)"),
  ...underHeading('Your provider', {
    backend: describedAs(backend, 'The agent that --upstream is for (default: codex if it is installed, else claude)'),
    upstream: describedAs(upstream, 'The API base URL of that agent'),
    policy: describedAs(policy, "Deny rules for agents' tool calls, beside each run's"),
  }),
  ...underHeading('What jobs may reach', {
    env: describedAs(env, 'A variable of this machine that every job may see'),
    'allow-port': describedAs(launchOptions['allow-port'], 'A port of this host, for the runs that ask for it'),
    'allow-read': describedAs(launchOptions['allow-read'], 'A path in your home that every job may read'),
    network: describedAs(network, 'The most that a run may ask for (default: none)'),
  }),
};

export async function run({ queue: address, slots, name, ...flags }: Flags<typeof options>): Promise<number> {
  await interruptible((signal) =>
    lendMachine({
      queue: address,
      slots,
      name,
      settings: layerOf(flags),
      signal,
      onEvent: (event) => printNote(workerLine(event, address ?? '')),
      onUnusable: (reason) => printNote(`note: ${reason}`),
    }),
  );
  return EXIT.ok;
}
