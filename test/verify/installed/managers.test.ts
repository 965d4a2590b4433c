import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { findProgram } from '../../../src/support/installation.ts';
import { AGENT_PROGRAMS } from '../../support/confined.ts';
import { startRegistry } from '../../support/registry.ts';
import { expectOutcome, NO_REPAIRS, shellWorkers, taskOf, test } from '../../support/world.ts';

const NODE = {
  publish: 'npm',
  files: { 'package.json': '{"name": "app", "license": "MIT"}', 'sum.js': 'exports.add = (a, b) => a - b;\n' },
  check: `node -e 'process.exit(+(require("./sum").add(2, 3) !== 5))'`,
  use: `echo 'module.exports = require("adder");' > sum.js`,
};
const PYTHON = {
  publish: 'python',
  check: `.venv/bin/python -c 'import calc; assert calc.add(2, 3) == 5'`,
  use: `echo 'from adder import add' > calc.py`,
};
const CALC_PY = { 'calc.py': 'def add(a, b):\n    return a - b\n' };

const MANAGERS = {
  npm: { ...NODE, install: 'npm install', add: 'npm install adder', lock: 'package-lock.json' },
  pnpm: { ...NODE, install: 'pnpm install', add: 'pnpm add adder', lock: 'pnpm-lock.yaml' },
  yarn: {
    ...NODE,
    install: 'yarn install',
    add: 'yarn add adder',
    check: `yarn ${NODE.check}`,
    lock: 'yarn.lock',
    settings: ({ url }) => ({
      '.yarnrc.yml': `npmRegistryServer: ${url}/npm\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n`,
    }),
  },
  python3: {
    ...PYTHON,
    files: { ...CALC_PY, 'requirements.txt': '' },
    install: 'python3 -m venv --without-pip --system-site-packages .venv',
    add: '.venv/bin/python -m pip install adder; echo "adder>=1" >> requirements.txt',
  },
  uv: {
    ...PYTHON,
    files: { ...CALC_PY, 'pyproject.toml': '[project]\nname = "app"\nversion = "0"\nrequires-python = ">=3.8"\n' },
    install: 'uv sync',
    add: 'uv add adder && uv sync',
    lock: 'uv.lock',
  },
  go: {
    publish: 'go',
    files: {
      'go.mod': 'module app\n\ngo 1.19\n',
      'sum.go': 'package main\n\nfunc add(a, b int) int { return a - b }\n',
      'main.go': 'package main\n\nfunc main() {\n\tif add(2, 3) != 5 {\n\t\tpanic("no")\n\t}\n}\n',
    },
    install: 'true',
    add: 'go mod tidy',
    check: 'go run .',
    use: `printf 'package main\\nimport "example.com/adder"\\nvar add = adder.Add\\n' > sum.go`,
    lock: 'go.sum',
  },
  cargo: {
    publish: 'cargo',
    files: {
      'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/sum.rs': 'pub fn add(a: i32, b: i32) -> i32 { a - b }\n',
      'src/main.rs': 'mod sum;\nfn main() { assert_eq!(sum::add(2, 3), 5); }\n',
    },
    install: 'cargo fetch',
    add: `printf '[dependencies]\\nadder = "1"\\n' >> Cargo.toml; cargo fetch`,
    check: 'cargo run -q',
    use: `echo 'pub use adder::add;' > src/sum.rs`,
    lock: 'Cargo.lock',
  },
};

test.for(Object.entries(MANAGERS))('a new dependency with %s', async ([program, manager], { world, skip }) => {
  const { files, install, add, use, check, lock, publish, settings } = manager;
  const found = program === 'pnpm' ? join(AGENT_PROGRAMS, program) : findProgram(program);
  if (!found) skip(`${program} is not installed`);
  if (program !== 'python3') world.env.PATH = `${dirname(found)}:${world.env.PATH}`;
  if (program === 'cargo') world.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), '.rustup');
  const registry = (await startRegistry(world))[publish]('adder');
  const ignored = ['node_modules', '.venv', 'target', '.yarn', '.pnp.*', '__pycache__'];
  world.write({ ...files, ...settings?.(registry), '.gitignore': ignored.join('\n') });
  await registry.sh(install);
  world.init({});

  // A worker installs it, with a lease that leaves out the lock file. Nobody gave a setup.
  const assignment = { id: 'a', text: 'Mend the sum.', write: Object.keys(files), checks: [check] };
  const worker = shellWorkers({ a: `set -e; ${use}; ${add}; ${check}` });
  const { result } = expectOutcome(
    await world.run(taskOf([assignment]), worker, '--network', 'setup', NO_REPAIRS),
    'verified',
  );
  expect(world.git('diff', 'HEAD', result.commit)).not.toContain('fak-registry');
  if (lock) expect(world.git('show', `${result.commit}:${lock}`)).toContain('adder');

  // The user has the change, and has not installed it.
  world.git('merge', '-q', result.commit);
  const verify = () => world.fak(['verify', '--json', '--base', result.base, '--check', check]);
  const lacking = (await verify()).json.outcome;
  expect(lacking.verdict).toBe('unverified');
  expect(lacking.reason).toMatch(/What is installed does not satisfy .*adder/);
  expect(lacking.reason).not.toContain('file://');
  expect(lacking.next).toMatch(/--setup .* --network setup/);

  // Their own install is enough, and leaves the lock file as it is.
  await registry.sh(/--setup '(.*)' --network/s.exec(lacking.next)[1].replaceAll(`'\\''`, `'`));
  expect(world.git('status', '--porcelain')).toBe('');
  expectOutcome(await verify(), 'verified');

  if (!lock) return;
  world.sh(`git checkout -q ${result.base} -- ${lock} || rm ${lock}`);
  const stale = (await verify()).json.outcome;
  expect(stale.verdict).not.toBe('verified');
  expect(stale.reason).toContain(`${lock} does not agree`);
  await registry.sh(stale.next);
  expect(world.read(lock)).toContain('adder');
});
