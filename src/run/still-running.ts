import { type RunLocation, stepFor } from '../journal/layout.ts';
import { FakError } from '../support/errors.ts';

export class StillRunning extends FakError {
  /** The id of the run, or of its group. */
  readonly run: string;

  constructor(location: RunLocation) {
    super(`The run ${location.id} is still running.`);
    this.run = location.id;
    this.suggesting(stepFor(location, 'wait'));
  }
}
