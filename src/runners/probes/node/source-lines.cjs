'use strict';
const { readFileSync } = require('node:fs');

const DECLARATION = /\b(?:[xf]?it|x?test|specify)(?:\.\w+)*\(\s*(['"`])((?:\\.|(?!\1)[^\\\n]){0,500})\1/g;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function declarationsIn(file) {
  let source;
  try {
    source = readFileSync(file, 'utf8');
  } catch {
    return [];
  }
  let line = 1;
  let counted = 0;
  return [...source.matchAll(DECLARATION)].map(({ index, 2: title }) => {
    line += source.slice(counted, index).split('\n').length - 1;
    counted = index;
    return { title: title.replace(/\\(.)/g, '$1'), line };
  });
}

/** The innermost line of this file in a stack trace. Some runners print paths from the working directory. */
function lineInStack(stack, file) {
  for (const [, place, line] of stack.matchAll(/^\s+at (?:.*?\()?(?:async )?(?:file:\/\/)?(.+?):(\d+):\d+\)?$/gm)) {
    const isFile = [file, encodeURI(file)].some((path) => path === place || path.endsWith(`/${place}`));
    if (isFile) return Number(line);
  }
  return undefined;
}

/**
 * Gives tests their `line` and `failedAt`. Runners know a test's line only in the code as it was compiled, or only with
 * an option that changes their own reports. So it is looked up by its title, and left out where that is in doubt.
 */
function addLines(tests) {
  for (const [file, inFile] of groupBy(tests, (test) => test.file)) {
    const declared = groupBy(declarationsIn(file), ({ title }) => title);
    for (const [title, namesakes] of groupBy(inFile, ({ titles }) => titles.at(-1))) {
      const places = declared.get(title);
      // One declaration can run many times, in a loop or in several projects.
      if (places?.length !== 1 && places?.length !== namesakes.length) continue;
      for (const [index, test] of namesakes.entries()) test.line = (places[index] ?? places[0]).line;
    }
    for (const test of inFile) if (typeof test.stack === 'string') test.failedAt = lineInStack(test.stack, file);
  }
  return tests;
}

module.exports = { addLines, lineInStack };
