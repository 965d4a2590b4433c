import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { userPath } from '../../sandbox/hidden.ts';
import { BUILD_PROGRAMS, joinOptions, type Toolchain } from './contract.ts';
import { linkCommand, writeCommand } from './seed-commands.ts';

const usersRepository = (): string => userPath('.m2/repository');
const usersGradle = (): string => userPath('.gradle');

export const maven: Toolchain = {
  markers: ['pom.xml'],
  reads: () => [usersRepository(), userPath('.m2/wrapper')],
  variables({ given, cache, online }) {
    const chain = [`-Dmaven.repo.local=${join(cache, 'maven')}`, `-Dmaven.repo.local.tail=${usersRepository()}`];
    // Maven splits this variable at spaces. Before 3.9 it reads neither the variable nor a second repository.
    const usable = chain.some((word) => /\s/.test(word)) ? [] : chain;
    return { MAVEN_ARGS: joinOptions(...usable, !online && '--offline', given.MAVEN_ARGS) };
  },
};

export const gradle: Toolchain = {
  markers: ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'],
  reads: () => ['caches/modules-2', 'wrapper', 'jdks'].map((name) => join(usersGradle(), name)),
  compilerCache: 'gradle/caches',
  seed: () => [
    ...['gradle-*[0-9]', '*.ok'].map((names) => linkCommand(usersGradle(), 'wrapper/dists/*/*', names, 'gradle')),
    writeCommand('gradle/init.d/caching.gradle', readFileSync(join(BUILD_PROGRAMS, 'caching.gradle'), 'utf8')),
  ],
  variables: ({ given, cache }) => ({
    GRADLE_USER_HOME: join(cache, 'gradle'),
    GRADLE_RO_DEP_CACHE: existsSync(join(usersGradle(), 'caches/modules-2'))
      ? join(usersGradle(), 'caches')
      : undefined,
    // The build cache stays off unless `caching.gradle` is there to keep it from repeating a test's pass.
    GRADLE_OPTS: joinOptions(given.GRADLE_OPTS, '-Dorg.gradle.caching=false -Dorg.gradle.daemon=false'),
  }),
};
