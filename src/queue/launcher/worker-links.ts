import type { RelaySubscription } from 'bullmq';
import { briefly, type Connection } from '../connection.ts';
import type { ExecutorOptions } from '../executor-options.ts';
import { Frame } from '../line.ts';
import { type RunDescription, runTopic } from '../protocol.ts';
import { describeRun } from './description.ts';
import type { Dispatcher } from './dispatcher.ts';
import { type LinkOptions, WorkerLink } from './worker-link.ts';

/** Takes the calls of all workers to one run. */
export class WorkerLinks {
  readonly #options: LinkOptions;
  /** Broken ones stay, so that a late frame cannot open their lines again. */
  readonly #links = new Map<string, WorkerLink>();
  readonly #subscription: Promise<RelaySubscription>;
  #isClosed = false;

  constructor(options: ExecutorOptions, connection: Connection, dispatcher: Dispatcher) {
    let description: Promise<RunDescription> | undefined;
    let checker: string | undefined;
    this.#options = {
      ...options,
      connection,
      dispatcher,
      describe: () => (description ??= describeRun(options)),
      onTaken({ job }, { id, name }) {
        if (job.kind === 'turn') return options.onTaken?.(name, job.turn.caller);
        if (checker !== id) options.onTaken?.(name);
        checker = id;
      },
    };
    // A worker that calls too early finds nobody, and its ticket is then offered again.
    this.#subscription = connection.relay.subscribe(runTopic(dispatcher.id), ({ data }) =>
      this.#receive(Frame.parse(data)),
    );
    this.#subscription.catch((error: unknown) => dispatcher.failAll(error));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const goodbyes = [...this.#links.values()].map(({ line }) => line.close());
    await briefly(Promise.all([...goodbyes, this.#subscription.then((each) => each.unsubscribe())]));
  }

  #receive(frame: Frame): void {
    if (frame.number === 0 && !this.#isClosed && !this.#links.has(frame.line))
      this.#links.set(frame.line, new WorkerLink(frame.line, this.#options));
    this.#links.get(frame.line)?.line.receive(frame);
  }
}
