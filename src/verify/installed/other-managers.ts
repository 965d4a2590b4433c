import type { Ecosystem } from '../check-files/manifests.ts';
import { complaint, type Inquiry, type Manager, unlessSetUp } from './manager.ts';

const declared = ({ files }: Inquiry): string[] => files.map((path) => `what ${path} declares`);

/** A manager that is not asked. `build` matches a check that would refuse to run with a dependency missing. */
function unasked(ecosystem: Ecosystem, markers: string[], install: string, lock?: string, build?: RegExp): Manager {
  return {
    ecosystem,
    markers,
    lockNames: lock ? [lock] : [],
    install: () => install,
    missing: async (inquiry) =>
      inquiry.passed.some((check) => build?.test(check)) ? [] : unlessSetUp(inquiry, declared(inquiry)),
  };
}

const MAVEN = /(^|[\s/;&(])mvnw?\s/;
const GRADLE = /(^|[\s/;&(])gradlew?\s/;

const bundler: Manager = {
  ...unasked('bundler', ['Gemfile'], 'bundle install', 'Gemfile.lock'),
  async missing({ ask, lock }) {
    const answer = await ask(`BUNDLE_FROZEN=${lock !== undefined} bundle exec ruby -e ''`);
    return answer.code === 0 ? [] : [complaint('Bundler', answer)];
  },
};

export const bun = unasked('node', ['bun.lock'], 'bun install', 'bun.lock');

export const OTHER_MANAGERS: Manager[] = [
  unasked('python', ['poetry.lock'], 'poetry install', 'poetry.lock'),
  unasked('python', ['pdm.lock'], 'pdm install', 'pdm.lock'),
  unasked('python', ['Pipfile'], 'pipenv install --dev', 'Pipfile.lock'),
  unasked('maven', ['mvnw'], './mvnw dependency:go-offline', undefined, MAVEN),
  unasked('maven', ['pom.xml'], 'mvn dependency:go-offline', undefined, MAVEN),
  unasked('gradle', ['gradlew'], './gradlew testClasses', undefined, GRADLE),
  unasked('gradle', ['settings.gradle.kts', 'settings.gradle'], 'gradle testClasses', undefined, GRADLE),
  bundler,
];
