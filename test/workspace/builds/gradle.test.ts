import { expect } from 'vitest';
import { test } from '../../support/world.ts';
import { needs } from '../rig.ts';
import { launched } from './rig.ts';

const PROJECT = {
  '.gitignore': 'build/\n.gradle/\n',
  'settings.gradle': "include 'lib', 'app'\n",
  'lib/build.gradle': "plugins { id 'java' }\n",
  'lib/src/main/java/Lib.java': 'public class Lib {}\n',
  'app/build.gradle': `plugins { id 'java' }
dependencies { implementation project(':lib') }
tasks.register('reads') {
  def (from, to) = [file('undeclared'), file('build/read')]
  outputs.file(to)
  outputs.cacheIf { true }
  doLast { to.text = from.text }
}
`,
  'app/undeclared': 'first\n',
  'app/src/main/java/App.java': 'class App extends Lib {}\n',
  'app/src/main/java/Old.java': 'class Old {}\n',
};
const BUILD =
  'gradle --offline --console=plain --configuration-cache --warning-mode=fail compileJava reads && cat app/build/read && ls app/build/classes/java/main';

test('Gradle compiles only the modules that differ, and repeats no other task', async ({ world, skip }) => {
  needs(world, skip, 'gradle', 'java');
  await launched(world.init(PROJECT), async (check) => {
    expect(await check(BUILD)).toMatch(/^first\nApp.class\nOld.class\n$/m);
    const output = await check(BUILD, { 'app/undeclared': 'second\n', 'app/src/main/java/Old.java': null });
    expect(output.match(/\S+ FROM-CACHE/g), output).toEqual([':lib:compileJava FROM-CACHE']);
    expect(output).toMatch(/\nsecond\nApp.class\n$/);
  });
});
