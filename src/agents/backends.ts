import type { Backend } from '../plan/assignment.ts';
import type { Settings } from '../plan/settings.ts';
import { FakError, usageError } from '../support/errors.ts';
import { findProgram } from '../support/installation.ts';
import { claude } from './claude/claude.ts';
import { codex } from './codex/codex.ts';
import type { Vendor } from './vendor.ts';

export type VendorName = Exclude<Backend, 'command'>;

/** In the order of preference. */
export const VENDORS: Record<VendorName, Vendor> = { codex, claude };

export function vendorNames(): VendorName[] {
  return Object.keys(VENDORS) as VendorName[];
}

export function defaultBackend(): Backend | undefined {
  return vendorNames().find((name) => findProgram(VENDORS[name].program));
}

export function installedProgram({ title, program, npmPackage }: Vendor): string {
  const found = findProgram(program);
  if (!found) throw new FakError(`${title} is not on PATH. Install it with \`npm i -g ${npmPackage}\`.`);
  return found;
}

/** `--upstream` applies only to the agents of the run's own backend. That of `command` belongs to no vendor, so all use it. */
export function upstreamFor(backend: Backend, settings: Settings): string | undefined {
  const ofRun = settings.backend === backend || settings.backend === 'command' ? settings.upstream : undefined;
  return ofRun ?? (settings.config_agent?.backend === backend ? settings.config_agent.upstream : undefined);
}

/** Refuses, before anything is spent, a backend that cannot work here. */
export async function assertUsable(backend: Backend, settings: Settings): Promise<void> {
  if (backend === 'command') {
    if (!settings.agent_command?.trim()) throw usageError('The command backend needs --agent-command CMD.');
    return;
  }
  const vendor = VENDORS[backend];
  installedProgram(vendor);
  const { missingLogin } = await vendor.readConfig({ upstream: upstreamFor(backend, settings) });
  const needs = settings.sandbox && process.platform === 'linux' ? Object.entries(vendor.sandboxNeeds) : [];
  const missing = needs.filter(([program]) => !findProgram(program));
  if (missing.length > 0) {
    const programs = missing.map(([program]) => program).join(' and ');
    const packages = missing.map(([, name]) => name).join(' ');
    throw new FakError(
      `${vendor.title} needs ${programs} to confine its commands. Install with \`sudo apt install ${packages}\`, or your system's equivalent.`,
    );
  }
  if (missingLogin) throw new FakError(`${vendor.title} has no login. ${missingLogin}`);
}

/** The model that the backend's own configuration names, if it names one. */
export async function configuredModel(backend: Backend): Promise<string | undefined> {
  return backend === 'command' ? undefined : (await VENDORS[backend].readConfig()).model;
}
