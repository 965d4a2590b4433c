import { prepareWave } from '../../app/wave-request.ts';
import { plannedStatus } from '../../batch/wave/status.ts';
import { parseName } from '../../plan/values.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import { launchOptions, layerOf } from '../launch-options.ts';
import { describedAs, type Flags, toggle, underHeading, value, without } from '../options.ts';
import { printNote, printWarning } from '../output.ts';
import { printLaunchedWave, printOrResumeWave, printWave, waveInForeground } from '../wave.ts';

/** A launch's flags, less those that are about one task or about its plan. */
const shared = without(launchOptions, 'task', 'task-text', 'read-only', 'solo', 'attended', 'capabilities', 'strict');

export const usage = '(SOURCE | -) [flags]';
export const details = `
SOURCE is a Markdown checklist, spec-kit's tasks.md, ralph's prd.json, beads' JSON Lines or the JSON of \`gh issue
list\`; - reads it from stdin. Finished items are skipped, and the source is never written. It may have 2,000 open
items.

One agent takes each item, and all share one cap. After three items in a row that are neither verified nor partial,
the wave stops.

Exit: 0 if every item is verified (and delivered, with --land or --pr), 4 if some are, 5 if none is, 6 if the wave
stopped.`;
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
    split: toggle('Let a lead split each item among several workers'),
    redo: toggle('Also work the items that an earlier wave landed or opened a pull request for'),
    launch: toggle('Start the wave in the background, and return'),
  }),
  ...shared,
  check: describedAs(shared.check, 'A command that every item must keep passing. It is no proof of any item'),
  'best-of': describedAs(shared['best-of'], 'Give each item to N rival agents, and keep the best result'),
  branch: describedAs(shared.branch, "Name the items' branches NAME/ID (default: fak/ and the wave's id)"),
  'max-tokens': describedAs(
    shared['max-tokens'],
    'The cap for the whole wave, of which one item may spend half (default: 65,536)',
  ),
  'max-workers': describedAs(shared['max-workers'], 'N less one items are worked on at once (default: 4)'),
  'max-wall': describedAs(shared['max-wall'], 'How long the wave may take (default: 4h)'),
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
