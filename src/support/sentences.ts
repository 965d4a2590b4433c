/** A sentence ends at its mark unless a small letter follows, and at an empty line, a list's item or the text's end. */
const SENTENCE_END =
  /(?<!\b(?:e\.g|i\.e|vs|cf)|^ {0,8}\d{1,3})[.!?]["')]?(?=\s+[^\s\p{Ll}])|[。！？]|(?=\n[ \t]*(?:\n|[-*] |\d+\. ))|(?![^])/gmu;

/** As many whole sentences from the start of the text as fit in `limit` characters. That may be none. */
export function wholeSentences(text: string, limit: number): string {
  if (text.length <= limit) return text;
  // What follows a full stop tells whether it ends a sentence, so a little more is read.
  const ends = [...text.slice(0, limit + 20).matchAll(SENTENCE_END)].map((end) => end.index + end[0].length);
  return text.slice(0, ends.findLast((end) => end <= limit) ?? 0).trimEnd();
}

export function firstSentence(text: string): string {
  const [end] = text.matchAll(SENTENCE_END);
  return end ? text.slice(0, end.index + end[0].length) : text;
}
