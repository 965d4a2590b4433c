import { expect } from 'vitest';
import { test } from '../../support/world.ts';
import { needs } from '../rig.ts';
import { commit, launched } from './rig.ts';

const lists = (flag) => `cmake_minimum_required(VERSION 3.17)
set(CMAKE_C_COMPILER_FORCED ON)
project(app C)
set(FLAG ${flag} CACHE STRING "")
file(GLOB sources *.c)
add_executable(app \${sources})
set_source_files_properties(flag.c PROPERTIES COMPILE_DEFINITIONS FLAG=\${FLAG})
`;
const PROJECT = {
  'CMakeLists.txt': lists(1),
  'main.c': `#include "value.h"
int printf(const char *, ...), flag(void), extra(void) __attribute__((weak));
int main(void) { printf("says %d %d %d\\n", VALUE, flag(), extra ? extra() : 0); }
`,
  'value.h': '#define VALUE 1\n',
  'flag.c': '#warning replayed\nint flag(void) { return FLAG; }\n',
  'extra.c': 'int extra(void) { return 1; }\n',
};
/** A compiler that names each source which it really compiles. */
const COMPILER =
  '#!/bin/sh\nfor last do :; done\ncase " $* " in *" -c "*) echo "compiled ${last##*/}";; esac\nexec gcc "$@"\n';

const summary = (output) => [
  [...output.matchAll(/^compiled (\w+)\.c$/gm)].map(([, name]) => name).sort((a, b) => a.localeCompare(b)),
  /^says (.*)/m.exec(output)?.[1] ?? output,
];

test.for(['Unix Makefiles', 'Ninja'])('CMake compiles only what differs: %s', async (generator, { world, skip }) => {
  needs(world, skip, 'cmake', 'gcc', generator === 'Ninja' ? 'ninja' : 'make');
  world.write({ '../tools/cc': COMPILER });
  world.sh('chmod +x ../tools/cc');
  world.env.CC = `${world.root}/tools/cc`;
  const build = `mkdir build && cmake -G '${generator}' -B build && cmake --build build && build/app`;
  await launched(world.init(PROJECT), async (check) => {
    expect(summary(await check(build))).toEqual([['extra', 'flag', 'main'], '1 1 1']);
    const output = await check(build, { 'value.h': '#define VALUE 2\n', 'extra.c': null });
    expect(summary(output)).toEqual([['main'], '2 1 0']);
    expect(output).toContain('replayed');
  });
  if (generator === 'Ninja') return;

  commit(world, { 'extra.c': 'int extra(void) { return 2; }\n' });
  await launched(world, async (check) => {
    expect(summary(await check(build))).toEqual([['extra'], '1 1 2']);
    const back = { 'extra.c': PROJECT['extra.c'], 'CMakeLists.txt': lists(3) };
    expect(summary(await check(build, back))).toEqual([['extra', 'flag'], '1 3 1']);
  });
});
