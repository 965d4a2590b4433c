import { prepareWave } from '../../app/wave-request.ts';
import { plannedStatus } from '../../batch/wave/status.ts';
import { parseName } from '../../plan/values.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import { launchOptions, layerOf } from '../launch-options.ts';
import { type Flags, toggle, underHeading, value } from '../options.ts';
import { printNote, printWarning } from '../output.ts';
import { printLaunchedWave, printOrResumeWave, printWave, waveInForeground } from '../wave.ts';

/** The flags of a launch that are about one task, or about its plan. */
const ONLY_FOR_A_RUN = ['task', 'task-text', 'read-only', 'solo', 'attended', 'capabilities', 'strict'] as const;

const shared = Object.fromEntries(
  Object.entries(launchOptions).filter(([name]) => !ONLY_FOR_A_RUN.some((other) => other === name)),
) as Omit<typeof launchOptions, (typeof ONLY_FOR_A_RUN)[number]>;

export const usage = '(SOURCE | -) [flags]';
export const examples = [
  ['fak wave TODO.md --dry-run', 'Show the items and their order; nothing is started'],
  ['fak wave specs/002-tides/tasks.md --land --max-tokens 5M', 'Land each verified item on your branch'],
  ['gh issue list --json number,title,body,labels,url | fak wave - --pr', 'A pull request for each issue'],
];
export const options = {
  ...underHeading('The wave', {
    'dry-run': toggle('Print the plan, and start nothing'),
    land: toggle('Land each verified item in turn'),
    pr: toggle('Open a pull request for each verified item'),
    onto: value('BRANCH', 'Where to land (default: the current branch)', parseName),
    split: toggle('Let a lead split each item'),
    redo: toggle('Also work the items that an earlier wave landed or proposed'),
    launch: toggle('Start the wave detached'),
  }),
  ...shared,
  check: { ...shared.check, describe: 'A command that every item must keep passing (repeatable)' },
  branch: { ...shared.branch, describe: "Name the items' branches NAME/ID (default: fak/ and the wave's id)" },
  'max-tokens': { ...shared['max-tokens'], describe: 'The cap for the whole wave; one item may spend half' },
  'max-workers': { ...shared['max-workers'], describe: 'One more than the items that work at once (default: 4)' },
  'max-wall': { ...shared['max-wall'], describe: 'How long the wave may take (default: 4h)' },
};
export const maxPositionals = 1;

export async function run(flags: Flags<typeof options>, [source]: string[]): Promise<number> {
  if (!source) throw usageError(`no backlog is given; name its file, or - for stdin\nusage: fak wave ${usage}`);
  if (source === '-' && process.stdin.isTTY) printNote('Type the checklist, then Ctrl-D on a line of its own.');
  const { split, land, pr, onto, redo, home, json } = flags;
  const chosen = { settings: layerOf(flags), split, land, pr, onto, redo, home };
  const request = await prepareWave({
    ...chosen,
    source: source === '-' ? process.stdin : source,
    onWarning: printWarning,
  });
  if (flags['dry-run']) {
    await printWave(plannedStatus(request.plan, request.launch.settings), json);
    return EXIT.ok;
  }
  const { launchDetachedWave, runWave } = await import('../../app/wave.ts');
  if (!flags.launch) return printOrResumeWave(await waveInForeground((observer) => runWave(request, observer)), flags);
  await printLaunchedWave(await launchDetachedWave(request), json);
  return EXIT.ok;
}
