import type { Entry } from '../journal/events.ts';
import type { Author } from '../journal/records.ts';
import type { Assignment } from '../plan/assignment.ts';
import { listed, oneLine, plural } from '../support/text.ts';
import type { Citations } from '../verify/citations.ts';
import type { Rejection } from '../verify/records.ts';
import { type Effect, MAX_EFFECT_BYTES, MAX_EFFECT_FILES } from '../workspace/readback.ts';

export interface EffectToValidate {
  spec: Assignment;
  author: Author;
  /** The lead's artifacts may still send it back. */
  heedsLead: boolean;
  /** Findings will do in place of changes. */
  changesOptional?: boolean;
  turn?: Entry<'turn_ended'>;
  effect: Effect;
  missingArtifacts: string[];
  citations: Citations;
  /** Says why the effect is outside the lease, if it is. It may grow the lease, so it is asked only when no earlier reason applies. */
  enforceLease: (paths: string[]) => string | undefined;
}

const megabytes = (bytes: number): number => Math.ceil(bytes / 2 ** 20);

/** The reasons to reject that need no check, in their order. */
export function validateEffect({
  spec,
  author,
  heedsLead,
  changesOptional,
  turn,
  effect,
  missingArtifacts,
  citations,
  enforceLease,
}: EffectToValidate): Rejection | undefined {
  const reject = (reason: Rejection['reason'], detail: string, more?: Partial<Rejection>): Rejection => ({
    assignment: spec.id,
    reason,
    detail,
    ...more,
  });
  const observes = spec.write.length === 0;
  const paths = effect.fits ? effect.changes.map(({ path }) => path) : effect.paths;

  if (turn?.failure) return turn.failure;
  if (turn?.claim?.status === 'blocked')
    return reject('blocked', `It asks: ${oneLine(turn?.claim.summary, 500)}`, { final: true });
  const answered = changesOptional && turn?.claim?.findings.length;
  if (!observes && !answered && paths.length === 0) {
    const dropped =
      effect.fits && effect.dropped.length > 0 ? ` that git would keep: it ignores ${listed(effect.dropped)}` : '';
    return reject('no_effect', `It changed no file${dropped}.`);
  }
  if (observes && !turn?.claim?.findings.length && citations.read.length === 0) {
    return reject('no_effect', 'It names no finding, and no real file that it read.');
  }
  const outside = enforceLease(paths);
  if (outside) return reject('outside_lease', outside);
  if (!effect.fits) {
    const size = `${plural(paths.length, 'file')} and ${megabytes(effect.bytes)} MB (the largest is ${effect.largest})`;
    return reject(
      'too_large',
      `Its effect has ${size}; the limit is ${plural(MAX_EFFECT_FILES, 'file')} and ${megabytes(MAX_EFFECT_BYTES)} MB.`,
    );
  }
  if (missingArtifacts.length === 0) return undefined;
  const detail = `It did not leave ${listed(missingArtifacts)}.`;
  if (author === 'user') return reject('missing_artifact', detail, { paths: missingArtifacts });
  return heedsLead ? reject('missing_artifact', detail, { advisory: true }) : undefined;
}
