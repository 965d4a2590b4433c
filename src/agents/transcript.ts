import { jsonObject } from '../support/json.ts';
import { VENDORS } from './backends.ts';
import type { TranscriptStep } from './contract.ts';

function vendorSteps(event: object): TranscriptStep[] | undefined {
  try {
    for (const vendor of Object.values(VENDORS)) {
      const steps = vendor.steps(event);
      if (steps) return steps.filter(({ text }) => text?.trim());
    }
    return undefined;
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
