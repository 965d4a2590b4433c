import { delimiter, join } from 'node:path';
import type { Toolchain } from './contract.ts';

// A build directory would keep old options, old outputs and the times of files. So each tree builds in an empty one, and
// only what the compiler makes of the same content is used again. The programs are in `../builds/programs`.

export const cmake: Toolchain = {
  markers: ['CMakeLists.txt'],
  compilerCache: 'objects',
  hasPrograms: true,
  variables({ given, cwd, cache, programs }) {
    const launcher = join(programs, 'compile');
    return {
      CMAKE_C_COMPILER_LAUNCHER: given.CMAKE_C_COMPILER_LAUNCHER ?? launcher,
      CMAKE_CXX_COMPILER_LAUNCHER: given.CMAKE_CXX_COMPILER_LAUNCHER ?? launcher,
      FAK_OBJECTS: join(cache, 'objects'),
      FAK_TREE: cwd,
    };
  },
};

export const typescript: Toolchain = {
  markers: ['tsconfig.json'],
  hasPrograms: true,
  variables: ({ given, cwd, cacheAtFixedPath, programs, trustedCommit }) => ({
    PATH: given.PATH && [join(programs, 'bin'), given.PATH].join(delimiter),
    // A record names files by the way from itself to them, which is then the same in every tree.
    FAK_TYPES: join(cacheAtFixedPath, 'tsc'),
    FAK_TREE: cwd,
    FAK_BASE: trustedCommit,
  }),
};
