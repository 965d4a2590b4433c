import { isDeepStrictEqual } from 'node:util';
import { leaveMessage, type SentMessage } from '../../journal/inbox.ts';
import type { RunLocation } from '../../journal/layout.ts';
import { rivalName } from '../../journal/rivals.ts';
import type { RunState } from '../../journal/state.ts';
import { rivalSettings } from '../../plan/rivals.ts';
import type { Settings } from '../../plan/settings.ts';
import { SINGLE } from '../../run/assignments.ts';
import type { Group } from '../../run/group.ts';
import { recordLeftMessages } from '../../run/inbox.ts';
import { runToVerdict } from '../../run/phases.ts';
import type { Run } from '../../run/run.ts';
import { isLaunched, readRun } from '../../status/read.ts';
import { rivalRuns } from '../../status/rivals.ts';
import { Stop } from '../../support/stop.ts';
import { runMember } from '../member.ts';

export interface Rival {
  /** From 1. */
  number: number;
  location: RunLocation;
  /** As its last session left it. Undefined until it is launched, and if its journal was altered. */
  state?: RunState;
}

export const finishOf = ({ state }: Rival): RunState['finished'] =>
  state?.ending?.type === 'finished' ? state.ending : undefined;

function stateOf(location: RunLocation): RunState | undefined {
  const reading = isLaunched(location) ? readRun(location) : undefined;
  return reading?.integrity === 'altered' ? undefined : reading?.state;
}

/** More tokens or more time change no verdict that has been drawn. */
function judgedBy({ max_tokens: _cap, max_wall_ms: _wall, ...settings }: Settings): unknown {
  return JSON.parse(JSON.stringify(settings));
}

/** Takes all the rivals of a contest to their ends, at the same time. Once one has won, only that one goes on. */
export class Race {
  readonly rivals: Rival[];
  readonly #contest: Run;
  readonly #group: Group;
  readonly #ended = new AbortController();
  readonly #going = new Map<Rival, Promise<void>>();
  readonly #started = new Set<Rival>();
  #failure?: { error: unknown };

  constructor(contest: Run, group: Group) {
    this.#contest = contest;
    this.#group = group;
    this.rivals = rivalRuns(contest.location, contest.state).map((location, at) => ({
      number: at + 1,
      location,
      state: stateOf(location),
    }));
  }

  /** The rival that was verified before any other, if the user wants that one. */
  get first(): Rival | undefined {
    const { settings, choice } = this.#contest.state;
    if (!settings.first || choice?.won) return undefined;
    return this.rivals
      .filter((rival) => finishOf(rival)?.outcome.verdict === 'verified' && !this.#going.has(rival))
      .filter((rival) => !this.#mustGoAgain(rival))
      .sort((a, b) => (finishOf(a)?.at ?? 0) - (finishOf(b)?.at ?? 0))[0];
  }

  /** Returns once no rival is running. `onProgress` is called whenever that may have changed for one. */
  async run(onProgress: () => void = () => {}): Promise<void> {
    const { inbox, stopper } = this.#contest;
    const follow = (): void => this.#ended.abort(stopper.signal.reason);
    stopper.signal.addEventListener('abort', follow);
    inbox.open();
    for (;;) {
      const { first } = this;
      if (first) this.#ended.abort(new Stop('cancelled', `Rival ${first.number} was verified first.`));
      for (const rival of this.#going.keys()) this.#relayMessages(rival);
      for (const rival of this.rivals.filter((each) => this.#isDue(each))) this.#start(rival);
      if (this.#going.size > 0) {
        await Promise.race([...this.#going.values(), inbox.arrival()]);
        onProgress();
        continue;
      }
      inbox.close();
      if (!this.rivals.some((rival) => this.#isDue(rival))) break;
      inbox.open();
    }
    stopper.signal.removeEventListener('abort', follow);
    if (this.#failure) throw this.#failure.error;
  }

  #isDue(rival: Rival): boolean {
    const { choice } = this.#contest.state;
    if (this.#going.has(rival) || (choice?.won && choice.rival !== rival.number)) return false;
    const isNew = !this.#started.has(rival);
    // One that a kill left is resumed even so, which pins its work and records its end.
    if (this.#ended.signal.aborted) return isNew && rival.state !== undefined && !rival.state.ending;
    return finishOf(rival) ? this.#mustGoAgain(rival) : isNew;
  }

  /** Whether the user has had more to say since its verdict: a message, other settings, or a resume of a finished contest. */
  #mustGoAgain(rival: Rival): boolean {
    const { state, number } = rival;
    const { settings, finished } = this.#contest.state;
    if (!state) return false;
    if (this.#unreadBy(rival).length > 0) return true;
    if (this.#started.has(rival)) return false;
    const isOutdated = finished !== undefined && state.lastAt <= finished.at;
    return isOutdated || !isDeepStrictEqual(judgedBy(state.settings), judgedBy(rivalSettings(settings, number)));
  }

  /** Before the choice, a message changes the task itself. After it, one that names nobody asks the winner for more. */
  #unreadBy({ number, state }: Rival): SentMessage[] {
    const { messages, choice } = this.#contest.state;
    return messages.all
      .filter(({ assignment = SINGLE }) => assignment === SINGLE || assignment === rivalName(number))
      .filter(({ id }) => !state?.messages.find(id))
      .map(({ id, text, assignment }) => ({ id, text, assignment: choice?.won && !assignment ? undefined : SINGLE }));
  }

  /** A rival that takes none at this step gets them when it starts, or is started again for them. */
  #relayMessages(rival: Rival): void {
    for (const message of this.#unreadBy(rival)) leaveMessage(rival.location, message);
  }

  #start(rival: Rival): void {
    const { location, state } = this.#contest;
    const { task, plan, base, group } = state.launch;
    const running = runMember(this.#group, {
      id: rival.location.id,
      task,
      plan,
      settings: rivalSettings(state.settings, rival.number),
      labels: { item: group?.item, rival: rival.number },
      rivalOf: location.id,
      base: base.commit,
      publishes: false,
      reopen: true,
      signal: this.#ended.signal,
      steps: (run) => {
        rival.state = run.state;
        run.inbox.open();
        this.#relayMessages(rival);
        recordLeftMessages(run.location, run.journal);
        return runToVerdict(run);
      },
    });
    this.#started.add(rival);
    this.#going.set(rival, this.#awaitEnd(rival, running));
  }

  async #awaitEnd(rival: Rival, running: Promise<unknown>): Promise<void> {
    try {
      await running;
      rival.state = stateOf(rival.location);
    } catch (error) {
      this.#failure ??= { error };
      this.#ended.abort(error);
    }
    this.#going.delete(rival);
  }
}
