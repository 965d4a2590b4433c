import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export const PASSWORD = 'pass-of-the-registry';
const LOGINS = [`Bearer ${PASSWORD}`, PASSWORD, `Basic ${Buffer.from(`me:${PASSWORD}`).toString('base64')}`];

const json = JSON.stringify;
const hash = (name, content, encoding = 'hex') => createHash(name).update(content).digest(encoding);

/** One server for npm, PyPI, Go and Cargo. Each of its packages has a function `add`. */
class Registry {
  pages = new Map();
  /** `METHOD path` of all that it was asked. */
  requests = [];
  #world;
  #archives = 0;

  constructor(world) {
    this.#world = world;
  }

  #archive(format, files) {
    const directory = join(this.#world.root, `archive-${this.#archives++}`);
    this.#world.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [join(directory, name), text])));
    const zip = `python3 -c 'import sys, zipfile; z = zipfile.ZipFile("../out", "w"); [z.write(n) for n in sys.argv[1:]]; z.close()' ${Object.keys(files).join(' ')}`;
    this.#world.sh(`cd ${directory}; ${format === 'zip' ? zip : 'tar czf ../out *'}`);
    return readFileSync(join(this.#world.root, 'out'));
  }

  npm(name, version = '1.0.0') {
    const tarball = this.#archive('tar', {
      'package/package.json': json({ name, version }),
      'package/index.js': 'exports.add = (a, b) => a + b;\n',
    });
    const path = `/npm/${name}/-/${name}-${version}.tgz`;
    const dist = {
      tarball: this.url + path,
      shasum: hash('sha1', tarball),
      integrity: `sha512-${hash('sha512', tarball, 'base64')}`,
    };
    const versions = {
      ...JSON.parse(this.pages.get(`/npm/${name}`) ?? '{}').versions,
      [version]: { name, version, dist },
    };
    const time = Object.fromEntries(Object.keys(versions).map((each) => [each, '2020-01-01T00:00:00Z']));
    this.pages.set(path, tarball).set(`/npm/${name}`, json({ name, 'dist-tags': { latest: version }, versions, time }));
    return this;
  }

  python(name) {
    const info = `${name}-1.0.dist-info`;
    const wheel = this.#archive('zip', {
      [`${name}.py`]: 'def add(a, b):\n    return a + b\n',
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/RECORD`]: `${name}.py,,\n${info}/METADATA,,\n${info}/WHEEL,,\n${info}/RECORD,,\n`,
    });
    const file = `${name}-1.0-py3-none-any.whl`;
    const link = `<a href="../../wheels/${file}#sha256=${hash('sha256', wheel)}">${file}</a>`;
    this.pages.set(`/wheels/${file}`, wheel).set(`/simple/${name}/`, link);
    return this;
  }

  go(name) {
    const [module, versions] = [`example.com/${name}`, `/go/example.com/${name}/@v`];
    const zip = this.#archive('zip', {
      [`${module}@v1.0.0/go.mod`]: `module ${module}\n`,
      [`${module}@v1.0.0/add.go`]: `package ${name}\n\nfunc Add(a, b int) int { return a + b }\n`,
    });
    this.pages.set(`${versions}/list`, 'v1.0.0\n').set(`${versions}/v1.0.0.info`, json({ Version: 'v1.0.0' }));
    this.pages.set(`${versions}/v1.0.0.mod`, `module ${module}\n`).set(`${versions}/v1.0.0.zip`, zip);
    return this;
  }

  cargo(name) {
    const crate = this.#archive('tar', {
      [`${name}-1.0.0/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "1.0.0"\n`,
      [`${name}-1.0.0/src/lib.rs`]: 'pub fn add(a: i32, b: i32) -> i32 { a + b }\n',
    });
    const entry = { name, vers: '1.0.0', deps: [], features: {}, cksum: hash('sha256', crate), yanked: false };
    this.pages.set('/cargo/config.json', json({ dl: `${this.url}/crates`, api: this.url }));
    this.pages.set(`/cargo/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`, json(entry));
    this.pages.set(`/crates/${name}/1.0.0/download`, crate);
    return this;
  }

  /** Like `world.sh`, which would block this server. */
  async sh(script) {
    const { code, stdout, stderr } = await this.#world.start('sh', ['-ec', script]);
    if (code !== 0) throw new Error(`${script}\n${stdout}${stderr}`);
    return stdout;
  }
}

/** Starts a registry on loopback, and names it in the settings of the world's user. With `login`, it wants theirs. */
export async function startRegistry(world, { login = false } = {}) {
  const registry = new Registry(world);
  const server = createServer(({ method, url, headers }, response) => {
    registry.requests.push(`${method} ${url}`);
    const page = registry.pages.get(url);
    const status = login && !LOGINS.includes(headers.authorization) ? 401 : page ? 200 : 404;
    response.writeHead(status, { 'content-type': url.startsWith('/simple') ? 'text/html' : 'application/json' });
    response.end(status === 200 ? page : '{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  const url = `http://${host}`;
  registry.url = url;
  const withLogin = login ? `http://me:${PASSWORD}@${host}` : url;
  const settings = {
    '.npmrc': `registry=${url}/npm/\naudit=false\n${login ? `//${host}/npm/:_authToken=${PASSWORD}\n` : ''}`,
    '.config/pip/pip.conf': `[global]\nindex-url = ${withLogin}/simple\ndisable-pip-version-check = true\n`,
    '.config/uv/uv.toml': `index-url = "${url}/simple"\n`,
    '.config/go/env': `GOPROXY=${url}/go\nGOSUMDB=off\nGOFLAGS=-modcacherw\n`,
    '.cargo/config.toml': `[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+${url}/cargo/"\n`,
  };
  world.write(Object.fromEntries(Object.entries(settings).map(([name, text]) => [join(world.home, name), text])));
  return registry;
}
