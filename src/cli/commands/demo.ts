import { type LaunchRequest, prepareLaunch } from '../../app/launch-request.ts';
import { runTask } from '../../app/run.ts';
import { enterDemoProject } from '../../demo/project.ts';
import { DEMO_TASK, demoScript } from '../../demo/script.ts';
import { startScriptedModel } from '../../demo/scripted-model.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import { shellWord } from '../../support/text.ts';
import { nextCommand } from '../../view/next-command.ts';
import { inForeground } from '../foreground.ts';
import { launchInput, launchOptions } from '../launch-options.ts';
import { type Flags, jsonOption, toggle } from '../options.ts';
import { exitCodeOf, printStatus } from '../output.ts';
import { pageOptions, showPage } from '../page.ts';

export const usage = '[flags]';
export const details = `
The real Codex works on a small project in a temporary directory, and its model is scripted. One worker falsely
claims that all tests pass, is caught, and repairs its work.`;
export const examples = [
  ['fak demo', 'Needs Codex on PATH, but no account and no network'],
  ['fak demo --web', 'The same in the browser'],
];
export const options = {
  web: toggle('Show it on the page of `fak ui`'),
  ...pageOptions,
  'no-sandbox': launchOptions['no-sandbox'],
  ...jsonOption,
};
type DemoFlags = Flags<typeof options>;

/** Slow enough for a person to follow the live view. */
const PAUSE_MS = 600;
/** A browser takes a while to start, and its page has more to read. */
const WEB_PAUSE_MS = 1500;

async function inTerminal(request: LaunchRequest, flags: DemoFlags, project: string): Promise<number> {
  const status = await inForeground((observer) => runTask(request, observer));
  const next = `cd ${shellWord(project)} && ${nextCommand(status.outcome.next)}`;
  await printStatus(status, flags.json, { next });
  return exitCodeOf(status);
}

async function inBrowser(request: LaunchRequest, flags: DemoFlags, env: NodeJS.ProcessEnv): Promise<number> {
  const { servePage } = await import('../../web/server.ts');
  const { startDetached } = await import('../../app/detached.ts');
  const { cancel } = await import('../../app/cancel.ts');
  const server = await servePage({ settings: {}, canStart: false }, flags.port);
  try {
    const { run_id: run } = await startDetached('run', request).started;
    await showPage(server, flags, { run, env, note: 'Ctrl-C ends the demo.' });
    // Its model ends with this process.
    await cancel({ run });
    return EXIT.ok;
  } finally {
    server.close();
  }
}

export async function run(flags: DemoFlags): Promise<number> {
  if (flags.web && flags.json) throw usageError('--json has no use with --web; leave one of them out');
  if (!flags.web && (flags.port ?? flags['no-open']))
    throw usageError('--port and --no-open are for the page; add --web');
  // The demo has settings of its own, but the browser needs the user's.
  const userEnv = { ...process.env };
  const project = await enterDemoProject();
  const terminalPause = process.stderr.isTTY ? PAUSE_MS : 0;
  const model = await startScriptedModel(demoScript(flags.web ? WEB_PAUSE_MS : terminalPause));
  try {
    process.stderr.write(
      'The model in this demo is scripted, and so are its token counts.\nCodex, the sandbox, git and the tests are real. One worker will lie.\n\n' +
        `$ fak run "${DEMO_TASK}" --check "npm test"\n\n`,
    );
    const given = {
      ...flags,
      check: ['npm test'],
      backend: 'codex' as const,
      upstream: model.url,
      'max-tokens': 200_000,
      'best-of': 1,
    };
    const request = await prepareLaunch(await launchInput(given, DEMO_TASK));
    return await (flags.web ? inBrowser(request, flags, userEnv) : inTerminal(request, flags, project));
  } finally {
    model.close();
  }
}
