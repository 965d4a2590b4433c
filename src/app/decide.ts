import type { Decision } from './decisions.ts';
import { type Detached, startDetached } from './detached.ts';
import { findSubject } from './find-run.ts';
import { parseHigherCap } from './higher-cap.ts';
import { readWaveStatus } from './wave-status.ts';

/** Carries out a decision in a process that outlives this one. `text` is the answer, the message or the new cap. */
export async function decide(decision: Decision, text: string, home?: string): Promise<Detached> {
  const query = { run: decision.run, home };
  const found = await findSubject(query);
  const wave = 'wave' in found ? found : undefined;
  const higherCap = async (): Promise<{ max_tokens: number }> => {
    const { budget } = await ('wave' in found ? readWaveStatus(found) : found.status());
    return { max_tokens: parseHigherCap(text, budget) };
  };
  switch (decision.kind) {
    case 'answer':
      return startDetached('message', query, { text, assignment: decision.assignment });
    case 'message':
      return startDetached('message', query, { text });
    case 'accept':
      return startDetached('accept', query, { assignment: decision.assignment });
    case 'raise_cap':
    case 'resume': {
      const input = { corrections: decision.kind === 'raise_cap' ? await higherCap() : {} };
      return wave ? startDetached('resumeWave', wave, input) : startDetached('resume', query, input);
    }
    case 'land': {
      const input = { onto: decision.onto, corrections: decision.proposedCap ? await higherCap() : {} };
      return wave ? startDetached('landWave', wave, input) : startDetached('land', query, input);
    }
    case 'cancel':
      return wave ? startDetached('cancelWave', wave) : startDetached('cancel', query);
  }
}
