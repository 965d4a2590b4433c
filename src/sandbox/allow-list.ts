import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { entriesIn, isWithin, pathsMatching } from '../support/files.ts';
import type { UserFiles } from './contract.ts';
import { isSecretFile } from './credentials.ts';
import { toolchainPaths } from './environment.ts';
import {
  agentHomes,
  EMPTIED,
  hiddenByDefault,
  isSomeonesHome,
  personalDirectories,
  realPaths,
  userPath,
  withinAny,
} from './hidden.ts';

/** What version managers and installers keep in the home without putting all of it on PATH. */
const TOOLCHAINS = `
  .nvm .fnm .local/share/fnm .volta .asdf .tool-versions .local/share/mise .local/state/mise/trusted-configs
  .local/share/direnv/allow .pyenv .local/share/uv/python .local/share/virtualenvs .conda/envs .conda/environments.txt
  .rustup .rbenv .rvm .gem/ruby .local/share/gem/ruby .sdkman/candidates .jdks .ghcup .opam
  .nuget/packages .pub-cache/hosted`
  .trim()
  .split(/\s+/);
/** Where version managers keep each version of Node, with npm's global settings in it. */
const NODE_VERSIONS = ['versions/node', 'node-versions', 'installs/node', 'installs/nodejs'];
/** A directory with one of these is an installation, and its programs may need any file in it. */
const INSTALLATION_MARKERS = ['lib', 'libexec', 'share', 'pyvenv.cfg', 'conda-meta', 'codex-package.json'];
/** These hold thousands of programs, which the system's packages installed. */
const SYSTEM_PATH = /^(\/usr)?\/s?bin\/?$/;
const MAX_LINK_HOPS = 40;

/** Each link that the kernel follows to reach an existing path, with its target. */
export function linksOnTheWay(path: string): [string, string][] {
  const links: [string, string][] = [];
  const names = path.split('/');
  let directory = '/';
  for (let name = names.shift(); name !== undefined && links.length < MAX_LINK_HOPS; name = names.shift()) {
    const next = resolve(directory, name);
    if (lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()) {
      const target = readlinkSync(next);
      links.push([next, target]);
      names.unshift(...target.split('/'));
      if (isAbsolute(target)) directory = '/';
    } else directory = next;
  }
  return links;
}

/** Looks only where tools keep their credentials, since a toolchain has too many files to search. */
function secretsAtTopOf(directory: string): string[] {
  const names = entriesIn(directory).map(({ name }) => name);
  const secrets = names.filter((name) => name === '.git' || isSecretFile(name));
  const versions = NODE_VERSIONS.filter((path) => names.includes(path.split('/')[0] ?? ''));
  const prefixes = [directory, ...versions.flatMap((path) => pathsMatching(join(directory, path), /./))];
  const npmSettings = prefixes.flatMap((prefix) => [`${prefix}/etc/npmrc`, `${prefix}/installation/etc/npmrc`]);
  return [...secrets.map((name) => join(directory, name)), ...npmSettings];
}

/** Collects the paths in hidden directories that commands may read. It starts with the user's toolchains. */
export class AllowList {
  readonly #hidden = [...hiddenByDefault(), ...agentHomes(), ...realPaths(EMPTIED)];
  readonly #mixed = [...this.#hidden, ...personalDirectories()];
  readonly #excluded: string[];
  readonly #readable = new Set<string>();
  readonly #links = new Map<string, string>();
  readonly #named = new Set<string>();
  readonly #allowedByUser: string[] = [];

  /** Nothing in `excluded` is ever shown. A checkout's own files would cover those of the tree that is checked. */
  constructor(excluded: readonly string[]) {
    this.#excluded = realPaths(excluded);
    const userPackages = pathsMatching(userPath('.local/lib'), /^python/);
    this.add('/etc/resolv.conf', ...TOOLCHAINS.map(userPath), ...userPackages, ...toolchainPaths());
    if (process.env.CODEX_CA_CERTIFICATE) this.add(resolve(process.env.CODEX_CA_CERTIFICATE));
    this.addProgram(process.execPath);
    for (const directory of new Set((process.env.PATH ?? '').split(delimiter))) {
      if (isAbsolute(directory) && !SYSTEM_PATH.test(directory)) this.#addPathEntry(resolve(directory));
    }
  }

  /** Shows files or directories, but never a whole home, nor a directory such as `~/.local`. */
  add(...paths: string[]): void {
    for (const path of paths) {
      const [real] = realPaths([path]);
      if (real && !this.isMixed(real)) this.#show(path, real);
    }
  }

  /** Shows all of what the user named, with any secret in it. */
  addForUser(path: string): void {
    const [real] = realPaths([path]);
    if (!real || withinAny(real, this.#excluded)) return;
    this.#allowedByUser.push(real);
    this.#show(path, real);
  }

  /** Shows a program, and the installation that it belongs to. */
  addProgram(path: string): void {
    const [real] = realPaths([path]);
    if (!real) return;
    const isVisible = !withinAny(real, this.#hidden) || this.#isReadable(real);
    if (isVisible) {
      // Outside the hidden directories there may be thousands of programs, and their links need no help.
      if (withinAny(path, this.#hidden) || this.#isReadable(real)) this.#addLinks(path);
      return;
    }
    this.add(path);
    if (!this.#isReadable(real)) return;
    const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
    if (packages) this.add(packages);
    else this.#addInstallation(dirname(real));
  }

  isMixed(directory: string): boolean {
    return isSomeonesHome(directory) || this.#mixed.some((each) => isWithin(each, directory));
  }

  isAllowedByUser(path: string): boolean {
    return withinAny(path, this.#allowedByUser);
  }

  /** The paths as they were asked for, before links were resolved. */
  get named(): string[] {
    return [...this.#named];
  }

  files(): UserFiles {
    const readable = [...this.#readable];
    const secrets = readable.flatMap(secretsAtTopOf);
    const isWanted = (path: string): boolean => this.#readable.has(path) || this.isAllowedByUser(path);
    return {
      readable,
      links: [...this.#links].filter(([link]) => !this.#isReadable(link)),
      secrets: realPaths(secrets).filter((path) => this.#isReadable(path) && !isWanted(path)),
    };
  }

  #show(path: string, real: string): void {
    if (withinAny(real, this.#excluded)) return;
    this.#named.add(path);
    if (withinAny(real, this.#hidden)) this.#readable.add(real);
    if (path !== real) this.#addLinks(path);
  }

  #isReadable(path: string): boolean {
    return this.#readable.has(path) || (path !== '/' && this.#isReadable(dirname(path)));
  }

  #addLinks(path: string): void {
    for (const [link, target] of linksOnTheWay(path)) {
      if (withinAny(link, this.#hidden) && !withinAny(link, this.#excluded)) this.#links.set(link, target);
    }
  }

  #addPathEntry(directory: string): void {
    const [real] = realPaths([directory]);
    if (!real || withinAny(real, this.#excluded) || this.isMixed(real)) return;
    this.add(directory);
    // The shims of a version manager start what it keeps beside them.
    if (basename(real) === 'shims') this.add(dirname(real));
    this.#addInstallation(real);
    for (const entry of entriesIn(real)) if (entry.isSymbolicLink()) this.addProgram(join(real, entry.name));
  }

  /** `programs` is a directory that holds a program. */
  #addInstallation(programs: string): void {
    const root = /(bin|libexec)$/.test(basename(programs)) ? dirname(programs) : programs;
    if (!withinAny(root, this.#hidden) || this.isMixed(root)) return;
    const markers = INSTALLATION_MARKERS.map((name) => join(root, name)).filter(existsSync);
    if (markers.length === 0) return;
    // A repository may be a project of the user's, whose other files are private.
    this.add(...(existsSync(join(root, '.git')) ? [programs, ...markers] : [root]));
    // A virtual environment links to a Python that is installed elsewhere.
    this.addProgram(join(root, 'bin/python'));
  }
}
