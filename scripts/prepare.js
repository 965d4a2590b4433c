// npm runs this after `npm ci`, before `npm pack`, and in the clone that it makes to install from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { npm_config_global_prefix: prefix = '', npm_package_name: name = '' } = process.env;

// With --global, npm gives that clone no dev dependencies.
if (!existsSync('node_modules/esbuild')) {
  const local = ['--global=false', '--location=project', '--prefix', '.'];
  execFileSync('npm', ['ci', ...local, '--include=dev', '--ignore-scripts'], { stdio: ['ignore', 2, 2] });
}
await import('./build.js');

// It also links the clone to where the package is about to go, unpacks through that link, and deletes the clone.
const installed = join(prefix, 'lib/node_modules', name);
const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() && existsSync(installed);
const isPacking = !process.env._PACOTE_NO_PREPARE_;
if (isPacking && isLink && /\/git-clone[^/]*$/.test(process.cwd()) && realpathSync(installed) === process.cwd()) {
  unlinkSync(installed);
  mkdirSync(installed);
}
