import { DEFAULT_SLOTS, lendMachine } from '../../app/worker.ts';
import { parseInteger } from '../../plan/values.ts';
import { EXIT } from '../../support/errors.ts';
import { workerLine } from '../../view/worker-lines.ts';
import { interruptible } from '../interruption.ts';
import { launchOptions, layerOf } from '../launch-options.ts';
import { type Flags, text, underHeading, value } from '../options.ts';
import { printNote } from '../output.ts';

const { queue, backend, upstream, policy, env, network } = launchOptions;

export const usage = '--queue URL [flags]';
export const examples = [
  ['fak worker --queue redis://build-host:6379 --slots 4', 'Take jobs, with the password in FAK_QUEUE_PASSWORD'],
  ['fak worker --queue redis://build-host:6379 --network setup', 'Let their setup install dependencies'],
];
export const options = {
  queue: { ...queue, group: undefined, describe: 'The Redis to take jobs from' },
  slots: value('N', `How many agents, and how many checks, may run at once (default: ${DEFAULT_SLOTS})`, (count) =>
    parseInteger(count, 1),
  ),
  name: text('NAME', "What runs call this worker (default: the host's name and a number)"),
  ...underHeading('Your provider', {
    backend: { ...backend, describe: 'The agent that --upstream is for (default: what is installed)' },
    upstream: { ...upstream, describe: 'The API base URL of that agent' },
    policy: { ...policy, describe: "Deny rules for agents' tool calls, beside each run's" },
  }),
  ...underHeading('What jobs may reach', {
    env,
    'allow-port': launchOptions['allow-port'],
    'allow-read': launchOptions['allow-read'],
    network,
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
