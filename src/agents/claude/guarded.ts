import type { Admission } from '../../guard/gateway/contract.ts';
import type { Launch } from '../vendor.ts';
import { gatewayVariables, type Settings } from './route.ts';
export function settingsIn(_args: string[]): Settings {
  return {};
}
export function guardedLaunch(args: string[], _given: Settings, admission: Admission, _scratch: string): Launch {
  return { args, env: gatewayVariables(admission) };
}
