import { jsonObject } from '../support/json.ts';
import { VENDORS } from './backends.ts';
import type { TranscriptStep } from './contract.ts';

function vendorSteps(event: object): TranscriptStep[] | undefined {
  try {
    const steps = Object.values(VENDORS).reduce<TranscriptStep[] | undefined>(
      (found, vendor) => found ?? vendor.steps(event),
      undefined,
    );
    return steps?.filter(({ text }) => text?.trim());
  } catch {
    // A `command` agent may print anything, also what only looks like a vendor's event.
    return undefined;
  }
}

/** What one line of any backend's log says. The text is as the agent gave it: make it printable before showing it. */
export function transcriptSteps(line: string): TranscriptStep[] {
  const event = jsonObject(line);
  return (event && vendorSteps(event)) ?? (line.trim() ? [{ kind: 'text', text: line }] : []);
}
