import { prepareLaunch } from '../../app/launch-request.ts';
import { runTask } from '../../app/run.ts';
import { enterDemoProject } from '../../demo/project.ts';
import { DEMO_TASK, demoScript } from '../../demo/script.ts';
import { startScriptedModel } from '../../demo/scripted-model.ts';
import { shellWord } from '../../support/text.ts';
import { nextCommand } from '../../view/next-command.ts';
import { inForeground } from '../foreground.ts';
import { launchInput, launchOptions } from '../launch-options.ts';
import { type Flags, jsonOption } from '../options.ts';
import { exitCodeOf, printStatus } from '../output.ts';

export const usage = '[flags]';
export const examples = [['fak demo', 'Needs Codex on PATH, but no account and no network']];
export const options = { 'no-sandbox': launchOptions['no-sandbox'], ...jsonOption };

/** Slow enough for a person to follow the live view. */
const PAUSE_MS = 600;

export async function run(flags: Flags<typeof options>): Promise<number> {
  const project = await enterDemoProject();
  const model = await startScriptedModel(demoScript(process.stderr.isTTY ? PAUSE_MS : 0));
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
    const status = await inForeground((observer) => runTask(request, observer));
    const next = `cd ${shellWord(project)} && ${nextCommand(status.outcome.next)}`;
    await printStatus(status, flags.json, next);
    return exitCodeOf(status);
  } finally {
    model.close();
  }
}
