import * as z from 'zod';
import { shortDigest } from '../../support/digest.ts';

export const BacklogFormat = z.enum(['checklist', 'spec-kit', 'ralph', 'beads', 'github']);
export type BacklogFormat = z.infer<typeof BacklogFormat>;

/** One piece of open work. */
export const Item = z.object({
  id: z.string(),
  title: z.string(),
  /** Its own words, with its sub-points and acceptance criteria. */
  text: z.string(),
  /** The open items that it depends on. */
  after: z.array(z.string()),
  /** Stays the same when other items are added, moved or ticked, so that a later wave knows it again. */
  key: z.string(),
  /** The issue that its pull request closes: `#12`, or `owner/name#12` where the source names the repository. */
  closes: z.string().optional(),
});
export type Item = z.infer<typeof Item>;

/** An item's key, from the texts that name it. Editors differ in how they save accents and spaces, so that does not count. */
export function itemKey(...texts: (string | undefined)[]): string {
  return shortDigest(JSON.stringify(texts.map((text) => text?.normalize('NFC').replace(/\s+/g, ' '))));
}

export interface ItemWithContext extends Item {
  /** What the document says around it. It holds the words of no other item. */
  context: string;
}

/** An item as its source has it, finished or not. Its `after` may name any item. */
export interface SourceItem extends ItemWithContext {
  finished: boolean;
  /** Why it cannot be worked on now, though it is not finished. */
  held?: string;
  /** The lowest goes first, and one without goes last. */
  priority?: number;
}

/** What the reader of one format returns. */
export interface Source {
  format: BacklogFormat;
  items: SourceItem[];
  warnings: string[];
}

export const Skipped = z.object({ id: z.string(), title: z.string(), reason: z.string() });
export type Skipped = z.infer<typeof Skipped>;

export interface Backlog {
  format: BacklogFormat;
  /** In the order of work: nothing precedes what it depends on. */
  items: ItemWithContext[];
  finished: number;
  /** What is not finished, and is left out all the same. */
  skipped: Skipped[];
  warnings: string[];
}
