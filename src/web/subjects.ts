import { decide } from '../app/decide.ts';
import { type Decision, landingBranch, runDecisions, waveDecisions } from '../app/decisions.ts';
import { findSubject } from '../app/find-run.ts';
import { readWaveStatus } from '../app/wave-status.ts';
import type { WaveStatus } from '../batch/wave/schema.ts';
import type { Status } from '../status/schema.ts';
import { FakError } from '../support/errors.ts';
import { errorText } from '../view/error-text.ts';
import type { DiffLines, SubjectView } from './protocol.ts';
import { type Files, RunDiffs } from './run-diffs.ts';
import { DOING, decisionKey, decisionView } from './views/decisions.ts';
import { runView } from './views/run.ts';
import { waveView } from './views/wave.ts';

type Reading = { id: string; decisions: Decision[] } & ({ status: Status; files: Files } | { status: WaveStatus });

/** The runs and waves that the page shows one at a time, and the decisions that this server is carrying out for them. */
export class Subjects {
  readonly #home?: string;
  readonly #diffs = new RunDiffs();
  readonly #underWay = new Set<{ id: string; decision: Decision }>();
  /** What went wrong with a decision after it had begun. No journal need tell of that. */
  readonly #failures = new Map<string, string>();

  constructor(home?: string) {
    this.#home = home;
  }

  async view(prefix: string): Promise<SubjectView> {
    // Taken first, so that a decision which ends during the reading is not offered again.
    const underWay = [...this.#underWay];
    const reading = await this.#read(prefix);
    const { id, status, decisions } = reading;
    const view = 'files' in reading ? runView(reading.status, reading.files) : waveView(reading.status);
    const isRunning = status.state === 'running';
    if (isRunning) this.#failures.delete(id);
    // Once the run is going, its own status shows what is being done.
    const unseen = underWay.findLast((each) => each.id === id && (!isRunning || each.decision.kind === 'cancel'));
    const doing = unseen && DOING[unseen.decision.kind];
    const offered = doing ? decisions.filter(({ kind }) => kind === 'message' || kind === 'answer') : decisions;
    return {
      ...view,
      isLive: view.isLive || doing !== undefined,
      doing,
      failure: this.#failures.get(id),
      decisions: offered.map((decision) => decisionView(decision, status)),
    };
  }

  async diffLines(id: string, address: string): Promise<DiffLines> {
    const reading = await this.#read(id);
    const files = 'files' in reading ? [...reading.files.values()].flat() : [];
    const file = files.find((each) => each.address === address);
    if (!file) throw new FakError('This file has changed since.');
    return { lines: file.lines, cut: file.cut };
  }

  /** Returns once it has begun. Only what the page would offer now can be decided. */
  async decide(prefix: string, key: string, text: string): Promise<object> {
    const { id, decisions } = await this.#read(prefix);
    const decision = decisions.find((each) => decisionKey(each) === key);
    if (!decision) throw new FakError('That has changed since the page showed it, so nothing was done. Look again.');
    const { started, ended } = await decide(decision, text, this.#home);
    const entry = { id, decision };
    this.#failures.delete(id);
    this.#underWay.add(entry);
    const forget = (): boolean => this.#underWay.delete(entry);
    ended.then(forget, forget);
    await started;
    ended.catch((error: unknown) => this.#failures.set(id, errorText(error)));
    return {};
  }

  async #read(prefix: string): Promise<Reading> {
    const found = await findSubject({ run: prefix, home: this.#home });
    if ('wave' in found) {
      const status = await readWaveStatus(found);
      return { id: found.wave.id, status, decisions: waveDecisions(found.wave, status) };
    }
    const status = await found.status();
    const { location, repository } = found;
    const id = status.run_id;
    if (!location || !repository) return { id, status, files: new Map(), decisions: [] };
    const decisions = runDecisions(status, await landingBranch(repository, location, status));
    return { id, status, decisions, files: await this.#diffs.of(repository, status) };
  }
}
