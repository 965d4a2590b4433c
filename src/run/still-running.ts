import { type RunLocation, stepFor } from '../journal/layout.ts';
import { FakError } from '../support/errors.ts';

export class StillRunning extends FakError {
  constructor(location: RunLocation) {
    super(`The run ${location.id} is still running.`);
    this.suggesting(stepFor(location, 'wait'));
  }
}
