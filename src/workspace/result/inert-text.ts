// Takes from the text of a commit message all that git, a forge or CI would act on.
import { JOINER } from '../../support/text.ts';

const CLOSING =
  /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)(?=[:\s]{1,20}(?:issues? )?([\w./-]{0,200}#\d+|gh-\d+|https?:\S{1,300}\/(?:issues|pull)\/\d+))/gi;
const MENTION = /(?<![\w@])@[a-z\d][\w-]*/gi;
const SKIPS_CI = /\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]/gi;
/** `Read-only: it is now honoured.` is a sentence, by its full stop. */
const TRAILER =
  /^\s*(?:[a-z-]+-by\s*:|(?:[a-z]+(?:-[a-z]+)+|cc|bug|link|refs?|fixes|closes|resolves)\s*:(?!.* .* .*\.\s*$))/i;
/** Git takes these for the start of a patch, and looks no further for trailers. */
const ENDS_MESSAGE = /^(?:---|diff -|Index: |.? ?-+ >8 -+)/;

/** `Fixes` as `Addresses`, which says nearly the same and closes nothing. */
function harmlessVerb(verb: string): string {
  const ending = /(?:ing|ed|s)$/i.exec(verb)?.[0].toLowerCase().replace(/^s/, 'es') ?? '';
  return `${/^[A-Z]/.test(verb) ? 'A' : 'a'}ddress${ending}`;
}

/** The issues that a forge would close for this text. */
export function closedIssues(text: string): string[] {
  return [...text.matchAll(CLOSING)].map(([, issue = '']) => issue);
}

/** Without closing keywords, mentions and orders to CI, but for those that the user's own words hold. */
export function inertWords(text: string, userWords: string): string {
  const userMentions = (name: string): boolean => userWords.match(MENTION)?.includes(name) ?? false;
  return text
    .replace(CLOSING, (verb, issue: string) => (closedIssues(userWords).includes(issue) ? verb : harmlessVerb(verb)))
    .replace(MENTION, (name) => (userMentions(name) ? name : `@${JOINER}${name.slice(1)}`))
    .replace(SKIPS_CI, (order, words: string) => (userWords.includes(order) ? order : `(${words})`));
}

/** Without the lines that are trailers, unless the user's own words hold them, or that git would take for its own. */
export function inertLines(text: string, userWords: string): string {
  return text
    .split('\n')
    .map((line) => line.replace(/^#+ +/, '').replace(/^#/, ' #'))
    .map((line) => line.replace(/^([\s*]*)BREAKING[ -]CHANGES?\b/i, '$1This is a breaking change'))
    .filter((line) => !ENDS_MESSAGE.test(line) && (!TRAILER.test(line) || userWords.includes(line.trim())))
    .join('\n');
}
