import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A file of Codex's native package, found from the real path of its program: npm's shim, or the binary itself. */
export function codexPackageFile(program: string, file: string): string | undefined {
  const system = process.platform === 'darwin' ? 'apple-darwin' : 'unknown-linux-musl';
  const vendor = `vendor/${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-${system}`;
  const platform = `codex-${process.platform}-${process.arch}`;
  const places = program.endsWith('/bin/codex.js')
    ? [`node_modules/@openai/${platform}/${vendor}`, `../${platform}/${vendor}`, vendor]
    : ['.'];
  return places
    .map((place) => join(dirname(dirname(program)), place))
    .filter((root) => existsSync(join(root, 'codex-package.json')))
    .map((root) => join(root, file))
    .find((path) => existsSync(path));
}
