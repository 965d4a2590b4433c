import * as z from 'zod';
import { cancel } from '../app/cancel.ts';
import { startDetached } from '../app/detached.ts';
import { diff } from '../app/diff.ts';
import { findJournalledRun, findSubject, findWave, type RunQuery } from '../app/find-run.ts';
import { type ServerSettings, withChoices } from '../app/launch-choices.ts';
import { prepareLaunch } from '../app/launch-request.ts';
import { NO_PROGRESS, type Observer } from '../app/observer.ts';
import { watchRun } from '../app/watch.ts';
import { readWaveStatus, watchWave } from '../app/wave-status.ts';
import type { Layer } from '../plan/layers.ts';
import { parseCommand } from '../plan/values.ts';
import { openQuestions } from '../status/questions.ts';
import type { Status } from '../status/schema.ts';
import { usageError } from '../support/errors.ts';
import { grouped, plural } from '../support/text.ts';
import { statusForModel, textOf, verificationForModel } from '../view/for-model.ts';
import { questionKey } from '../view/messages.ts';
import { waveForModel } from '../view/wave/for-model.ts';
import type { SlowVerification } from './slow-verification.ts';
import { LONGEST_WAIT_SECONDS } from './time-limits.ts';

const DIFF_PAGE_CHARACTERS = 12_000;

export interface Served extends ServerSettings {
  verification: SlowVerification;
  /** Each question ends one wait, so that an agent that cannot answer it can go on waiting. */
  toldQuestions: Set<string>;
}

export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  description: string;
  /** It changes nothing of the user's, and spends no tokens. */
  onlyReads?: boolean;
  /** The answer while the work goes on, which `call` may also ask for by giving none. */
  ifUnfinished?: string;
  input: Shape;
  call(input: z.infer<z.ZodObject<Shape>>, served: Served, signal: AbortSignal): Promise<string | undefined>;
}

const tool = <Shape extends z.ZodRawShape>(definition: Tool<Shape>): Tool => definition as unknown as Tool;

const which = {
  run: z.string().optional().describe('The id of a run or a wave. Default: the newest'),
  item: z.string().optional().describe('One item of a wave'),
};
const seconds = z.number().min(0).optional().describe(`How long to wait, ${LONGEST_WAIT_SECONDS} at most`);
const checks = z.array(z.string()).optional();
const secondsToWait = (asked = LONGEST_WAIT_SECONDS): number => Math.min(asked, LONGEST_WAIT_SECONDS);
const queryOf = ({ run, item }: RunQuery, { home }: Served): RunQuery => ({ run, item, home });

const verify = tool({
  description:
    "Runs the project's tests with and without a change, and names the tests that prove it and those that it broke or lost. Costs no tokens and changes no file.",
  onlyReads: true,
  ifUnfinished: 'The tests are still running. Call verify again with the same arguments.',
  input: {
    ref: z.string().optional().describe('A branch or commit. Default: the working tree'),
    base: z.string().optional().describe('Default: where the change left the default branch'),
    checks: checks.describe("Commands that must pass, beside the project's own"),
    seconds,
  },
  async call(input, { settings, verification }) {
    const question = {
      ref: input.ref,
      // A reviewer that the user named for runs would make this cost tokens.
      settings: { ...settings, reviewer: undefined, base: input.base },
      moreChecks: input.checks?.map(parseCommand),
    };
    const found = await verification.ask(question, secondsToWait(input.seconds));
    return found && verificationForModel(found);
  },
});

const start = tool({
  description:
    "Gives a task to sandboxed agents, under the user's token cap. Returns at once; then call wait. The result is a branch with a verdict, and the working tree is not touched.",
  input: {
    task: z.string().describe('All that the agents need to know'),
    checks: checks.describe('Commands that fail now and must pass when the task is done: the strongest proof'),
    solo: z.boolean().optional().describe('One agent, for a small task'),
    read_only: z.boolean().optional().describe('Only report findings'),
    max_tokens: z.int().positive().optional().describe("A lower cap than the user's"),
  },
  async call(input, served) {
    const warnings: string[] = [];
    const settings = withChoices(served, {
      task_checks: input.checks?.map(parseCommand),
      solo: input.solo || undefined,
      read_only: input.read_only || undefined,
    });
    const { home } = served;
    const prepare = (layer: Layer) =>
      prepareLaunch({ text: input.task, settings: layer, home, onWarning: (text) => warnings.push(text) });
    // An agent is held to the cap wherever that comes from: a flag, the user's config, fak.yaml or the default.
    const allowed = await prepare(settings);
    const { max_tokens } = input;
    if (max_tokens !== undefined && max_tokens > allowed.settings.max_tokens) {
      throw usageError(
        `The cap is ${grouped(allowed.settings.max_tokens)} tokens. Only the user can raise it, with max_tokens in their fak config or \`fak mcp --max-tokens\`.`,
      );
    }
    const request = max_tokens === undefined ? allowed : await prepare({ ...settings, max_tokens });
    const status = await startDetached('run', request).started;
    const notes = new Set([...warnings, ...status.warnings.map(({ message }) => message)]);
    return [statusForModel(status), ...[...notes].map((note) => `Warning: ${note}`)].join('\n');
  },
});

const questionsIn = (status: Status): string[] =>
  openQuestions(status).map((asking) => `${status.run_id} ${questionKey(asking)}`);

const wait = tool({
  description: 'Waits until a run ends or a worker asks a question. Call it again while the run is still going.',
  onlyReads: true,
  input: { ...which, seconds },
  async call(input, served, signal) {
    const query = queryOf(input, served);
    const timeoutMs = secondsToWait(input.seconds) * 1000;
    const wave = await findWave(query);
    if (wave) {
      await watchWave(wave, { signal, openProgress: async () => NO_PROGRESS }, timeoutMs);
      return waveForModel(await readWaveStatus(wave));
    }
    const { location, status } = await findJournalledRun(query);
    const asked = new AbortController();
    const observer: Observer = {
      signal: AbortSignal.any([signal, asked.signal]),
      openProgress: async (now) => ({
        event({ type }) {
          const mayAsk = type === 'turn_ended' || type === 'read_back';
          if (mayAsk && questionsIn(now()).some((question) => !served.toldQuestions.has(question))) asked.abort();
        },
        close() {},
      }),
    };
    await watchRun(location, observer, timeoutMs);
    const ended = await status();
    for (const question of questionsIn(ended)) served.toldQuestions.add(question);
    return statusForModel(ended);
  },
});

const status = tool({
  description: "A run's verdict and its evidence, or how far it has come.",
  onlyReads: true,
  input: which,
  async call(input, served) {
    const found = await findSubject(queryOf(input, served));
    return 'wave' in found ? waveForModel(await readWaveStatus(found)) : statusForModel(await found.status());
  },
});

const showDiff = tool({
  description: 'What a run changed.',
  onlyReads: true,
  input: {
    ...which,
    assignment: z.string().optional().describe("Only this assignment's work"),
    stat: z.boolean().optional().describe("Only the files' names and sizes"),
    page: z.int().positive().optional(),
  },
  async call({ assignment, stat, page = 1, ...input }, served) {
    const shown = await diff(queryOf(input, served), stat ? 'stat' : 'text', assignment);
    const text = shown.diff.toString();
    const pages = Math.max(1, Math.ceil(text.length / DIFF_PAGE_CHARACTERS));
    if (page > pages) throw usageError(`This diff has ${plural(pages, 'page')}.`);
    const part = text.slice((page - 1) * DIFF_PAGE_CHARACTERS, page * DIFF_PAGE_CHARACTERS);
    return textOf([...shown.notes, pages > 1 && `Page ${page} of ${pages}`, part]) || 'Nothing was changed.';
  },
});

const message = tool({
  description: "Answers a worker's question, steers a run that is going, or asks for more on top of its result.",
  input: { ...which, text: z.string(), assignment: z.string().optional().describe('Whose worker gets it') },
  async call({ text, assignment, ...input }, served) {
    const { started } = startDetached('message', queryOf(input, served), { text, assignment });
    return `Sent. ${statusForModel(await started)}`;
  },
});

const stop = tool({
  description: 'Stops a run, and keeps its work.',
  input: which,
  async call(input, served) {
    const query = queryOf(input, served);
    const found = await findWave(query);
    if (!found) return statusForModel(await cancel(query));
    // No tool starts a wave, so an agent that names none means an older run of its own.
    if (!input.run) throw usageError(`The newest is the user's wave ${found.wave.id}. Name the run or wave to stop.`);
    return waveForModel(await (await import('../app/wave.ts')).cancelWave(found));
  },
});

const land = tool({
  description:
    "Puts a sound result on the user's branch, once it has been checked there. Only when the user wants that.",
  input: { ...which, pr: z.boolean().optional().describe('Push and open a pull request instead') },
  async call({ pr, ...input }, served) {
    return statusForModel(await startDetached('land', queryOf(input, served), { pr }).ended);
  },
});

export const TOOLS: Record<string, Tool> = {
  verify,
  run: start,
  wait,
  status,
  diff: showDiff,
  message,
  cancel: stop,
  land,
};
