const OMISSION = /^\s*…$/m;

/** What differs from one run to the next: ids, hashes, times and the width of columns. */
const CHANGING = [
  [/\b[0-9a-f]{7,}\b/g, 'ID'],
  [/\b(\d+m ?)?\d+(\.\d+)?m?s\b/g, 'TIME'],
  [/\blogs-\w+/g, 'ID'],
  [/\s+/g, ' '],
];
const steady = (text) => CHANGING.reduce((rest, [pattern, word]) => rest.replace(pattern, word), text).trim();

/** Whether the page shows this output. A line that holds only `…` stands for any lines. */
export function shows(shown, printed) {
  const parts = shown.split(OMISSION).map((part) => steady(part).replace(/[^\w\s]/gu, (sign) => `[\\${sign}]`));
  return new RegExp(`^${parts.join('.*')}$`).test(steady(printed));
}

/** What stays on the screen after a command: on a terminal, the live view takes the place of the lines of progress. */
export function screenAfter({ stdout, stderr }, world) {
  return (stderr.replace(/^\[\d+:\d\d\] .*\n/gm, '') + stdout)
    .replaceAll(world.repo, '~/shop')
    .replaceAll(world.home, '~')
    .replaceAll(world.root, '~')
    .replace(/ +$/gm, '');
}
