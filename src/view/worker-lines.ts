import type { JobOf } from '../queue/jobs.ts';
import type { WorkerEvent } from '../queue/worker/serve.ts';
import { oneLine, plural } from '../support/text.ts';

function describeJob(job: JobOf<'turn' | 'check'>): string {
  if (job.kind === 'check') return `check ${job.check.command}`;
  const { backend, caller } = job.turn;
  return `${backend} works as ${caller.assignment ?? caller.role}`;
}

/** What a worker prints for its owner. */
export function workerLine(event: WorkerEvent, address: string): string {
  switch (event.type) {
    case 'ready': {
      const { name, slots, backends } = event.card;
      return `${name} is ready for jobs from ${address}: ${plural(slots, 'slot')}, for ${backends.join(', ')} and checks`;
    }
    case 'job':
      return oneLine(`${event.project}: ${describeJob(event.job)}`, 160);
    case 'queue_down':
      return `Redis at ${address} cannot be reached, so this waits for it.`;
    case 'queue_back':
      return `Redis at ${address} is back.`;
  }
}
