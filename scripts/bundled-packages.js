// The libraries are compiled into dist/, so npm installs none of them. These lists say what is in there.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Each package that esbuild read, once for each version. */
export function bundledPackages(metafile) {
  const directories = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const packages = new Map();
  for (const directory of new Set(directories.sort())) {
    const manifest = readJson(join(directory, 'package.json'));
    packages.set(packageUrl(manifest), { ...manifest, directory });
  }
  return [...packages.values()];
}

/** The packages that a library was itself published with compiled in. Only its source map tells of them. */
export function embeddedPackages(sourceMaps) {
  const paths = sourceMaps.flatMap((map) => JSON.parse(map).sources);
  const found = paths.flatMap((path) => /\/\.pnpm\/([^/@]+@[\d.]+)/.exec(path)?.[1] ?? []);
  return [...new Set(found)].map((each) => each.split('@')).map(([name, version]) => ({ name, version }));
}

/** In CycloneDX, which scanners for vulnerabilities and licences read. */
export function billOfMaterials(packages) {
  const locked = readJson('package-lock.json').packages;
  const bill = {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: component('application', readJson('package.json')) },
    components: packages.map((each) => ({ ...component('library', each), hashes: hashes(locked[each.directory]) })),
  };
  return `${JSON.stringify(bill, null, 2)}\n`;
}

export function licenceTexts(packages) {
  const texts = packages.map(({ name, version, license, directory }) => {
    const file = readdirSync(directory).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(directory, file), 'utf8') : ''}`;
  });
  return texts.join('\n\n');
}

function packageUrl({ name, version }) {
  return `pkg:npm/${name.replace('@', '%40')}@${version}`;
}

function component(type, { name, version, license }) {
  const licenses = license ? [{ expression: license }] : [];
  return { type, name, version, purl: packageUrl({ name, version }), licenses };
}

/** The digest of the package's tarball, from its entry in the lock file. */
function hashes(entry) {
  const [, digest] = /sha512-(\S+)/.exec(entry?.integrity ?? '') ?? [];
  return digest ? [{ alg: 'SHA-512', content: Buffer.from(digest, 'base64').toString('hex') }] : [];
}
