import type { MachineWork } from '../journal/machines.ts';
import { listed, oneLine } from '../support/text.ts';

/** One remark for each worker of a queue, such as `build-2 did the checks, parser, reviewer`. */
export function machineRemarks(machines: readonly MachineWork[] = []): string[] {
  return machines.map(({ name, turns, checks }) => {
    const agents = new Set(turns.map(({ role, assignment }) => assignment ?? role));
    return oneLine(`${name} did ${listed([...(checks ? ['the checks'] : []), ...agents], 10)}`, 400);
  });
}
