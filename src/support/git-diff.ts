import parseDiff from 'parse-diff';

export interface DiffedFile {
  /** Its name after the change, with git's escapes left in. */
  path: string;
  /** The lines before the first hunk, which tell of modes, renames and binary content. */
  headers: string[];
  hunks: parseDiff.Chunk[];
}

/** The files of a `git diff`. parse-diff reads the hunks; it drops the headers, and misreads names such as `a b/c`. */
export function parseGitDiff(diff: string): DiffedFile[] {
  const sections = diff.split(/\n(?=diff --git )/).filter((section) => section.startsWith('diff --git '));
  return sections.map((section) => {
    const [head = ''] = section.split('\n@@', 1);
    const [names = '', ...headers] = head.slice('diff --git '.length).split('\n');
    const hunks = parseDiff(section.slice(head.length)).flatMap((file) => file.chunks);
    return { path: newPath(names), headers, hunks };
  });
}

/** NEW of `a/OLD b/NEW`. A name may contain ` b/`, so two equal halves are tried first. */
export function newPath(quotedNames: string): string {
  const names = quotedNames.replace(/^"|"$/g, '').replace(/"? "?b\//g, ' b/');
  const half = (names.length - 1) / 2;
  const isSameName = names.slice(2, half) === names.slice(half + 3);
  return names.slice((isSameName ? half : names.lastIndexOf(' b/')) + 3);
}
