import { FakError } from './errors.ts';

export class NewerFormat extends FakError {}

/** Refuses JSON whose `schema` is a later version of `ours`. The version is the number that a schema's name ends with. */
export function refuseNewer(json: string, ours: string, what: string): void {
  const [, family, version] = /"schema"\s*:\s*"([\w./-]+?)(\d+)"/.exec(json) ?? [];
  if (family && ours.startsWith(family) && Number(version) > Number(ours.slice(family.length))) {
    throw new NewerFormat(`${what} has the format ${family}${version}, and this fak reads ${ours}. Upgrade fak.`);
  }
}
