import pLimit from 'p-limit';
import { diffForReview } from '../workspace/git/diff.ts';
import type { History } from '../workspace/git/history.ts';
import { NoticeFinder } from './notices.ts';
import type { ReviewPart } from './reviewer-brief.ts';
import type { Submission } from './submission.ts';

// A diff is read twice, to measure it and then to send it, so that no more than one request of it is ever held.

/** About 50,000 tokens: a request of this size leaves any current model room to read around and to think. */
export const REVIEW_PART_CHARACTERS = 200_000;
/** A diff of up to this size is held, and not read again. */
const SHORT_CHARACTERS = 10_000;
const DIFFS_AT_ONCE = 4;

type Pieces = AsyncIterable<string> | Iterable<string>;

/** What is known of a submission's diff or findings once they have been read through. */
interface Measured {
  submission: Submission;
  parts: { characters: number; bytes: number }[];
  notices: string[];
  shortText?: string;
}

/** One request to the reviewer. */
export interface PlannedRequest {
  parts: number;
  bytes: number;
}

/** Cuts between files where it can, else between lines, else anywhere. Nothing is left out. */
export async function* cutToFit(pieces: Pieces, size: number): AsyncGenerator<string> {
  let rest = '';
  for await (const piece of pieces) {
    rest += piece;
    while (rest.length > size) {
      const room = rest.slice(0, size).replace(/\p{Cs}$/u, '');
      const breaks = [room.lastIndexOf('\ndiff --git ') + 1, room.lastIndexOf('\n') + 1];
      const end = breaks.find((at) => at > size / 2) ?? room.length;
      yield rest.slice(0, end);
      rest = rest.slice(end);
    }
  }
  if (rest) yield rest;
}

function textsOf(history: History, { effect, findings }: Submission): AsyncGenerator<string> {
  const pieces = effect
    ? diffForReview(history, effect.commit, effect.changes)
    : [JSON.stringify({ findings: findings.sound, files_read: findings.read }, null, 1)];
  return cutToFit(pieces, REVIEW_PART_CHARACTERS);
}

async function measure(history: History, submission: Submission): Promise<Measured> {
  const finder = new NoticeFinder();
  const parts: Measured['parts'] = [];
  let shortText: string | undefined;
  for await (const text of textsOf(history, submission)) {
    if (submission.effect) finder.write(text);
    shortText = parts.length === 0 && text.length <= SHORT_CHARACTERS ? text : undefined;
    parts.push({ characters: text.length, bytes: Buffer.byteLength(text) });
  }
  return { submission, parts, notices: finder.end(), shortText };
}

function packIntoRequests(measured: readonly Measured[]): PlannedRequest[] {
  const requests: PlannedRequest[] = [];
  let room = 0;
  for (const { characters, bytes } of measured.flatMap(({ parts }) => parts)) {
    if (characters > room) {
      requests.push({ parts: 0, bytes: 0 });
      room = REVIEW_PART_CHARACTERS;
    }
    const request = requests.at(-1) as PlannedRequest;
    request.parts++;
    request.bytes += bytes;
    room -= characters;
  }
  return requests;
}

async function* partsOf(history: History, measured: readonly Measured[]): AsyncGenerator<ReviewPart> {
  for (const { submission, parts, notices, shortText } of measured) {
    const kind = submission.effect ? 'diff' : 'findings';
    let number = 0;
    for await (const text of shortText ? [shortText] : textsOf(history, submission))
      yield { id: submission.id, kind, text, number: ++number, of: parts.length, notices };
  }
}

/** The requests that it takes to show these submissions, and the parts of each in turn. */
export async function planReview(
  history: History,
  submissions: readonly Submission[],
): Promise<{ planned: PlannedRequest[]; requests: AsyncGenerator<ReviewPart[]> }> {
  const limit = pLimit(DIFFS_AT_ONCE);
  const measured = await Promise.all(submissions.map((submission) => limit(() => measure(history, submission))));
  const planned = packIntoRequests(measured);

  async function* requests(): AsyncGenerator<ReviewPart[]> {
    let parts: ReviewPart[] = [];
    let sent = 0;
    for await (const part of partsOf(history, measured)) {
      parts.push(part);
      if (parts.length !== planned[sent]?.parts) continue;
      yield parts;
      parts = [];
      sent++;
    }
    // What the reviewer was not shown must never count as accepted.
    if (parts.length > 0 || sent < planned.length) throw new Error('A diff changed while it was being reviewed');
  }
  return { planned, requests: requests() };
}
