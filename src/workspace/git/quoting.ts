/** A text in double quotes, as git's settings files and `git fast-import` both read it. */
export const quotedForGit = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
