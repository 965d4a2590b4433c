import type { Entry } from './events.ts';

/**
 * What was done to land a run's results. Each entry names the commit of the result that it is about. A landing is a
 * session of the run with a branch's tip as its base, so the cap, the sandbox and `cancel` apply to it unchanged.
 */
export class Landings {
  /** Each time that the run finished. */
  readonly finishes: Entry<'finished'>[] = [];
  /** Set while a supervisor works on a branch's tip, in place of the run's base. */
  session?: Entry<'tip_opened'>;
  /** The latest such supervisor, and what stopped it, if anything did. */
  latestSession?: Entry<'tip_opened'>;
  stop?: Entry<'stopped'>;
  mending?: Entry<'mending_assigned'>;
  readonly mended: Entry<'mended'>[] = [];
  readonly prepared: Entry<'landing_prepared'>[] = [];
  readonly ended: Entry<'landing_ended'>[] = [];

  apply(entry: Entry): void {
    if (entry.type === 'finished') this.finishes.push(entry);
    if (entry.type === 'tip_opened') Object.assign(this, { session: entry, latestSession: entry, stop: undefined });
    if (entry.type === 'stopped' && this.session) this.stop = entry;
    if (entry.type === 'mending_assigned') this.mending = entry;
    if (entry.type === 'mended') this.mended.push(entry);
    if (entry.type === 'landing_prepared') this.prepared.push(entry);
    if (entry.type === 'landing_ended') this.ended.push(entry);
  }

  /** What the latest assignment to mend a result came to, if it held. */
  get latestMended(): Entry<'mended'> | undefined {
    const { mending } = this;
    return this.mended.find(({ result, tip }) => result === mending?.result && tip === mending.tip);
  }
}
