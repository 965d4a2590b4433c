import { applyLayer, type Layer } from '../plan/layers.ts';
import { checkBudgets } from '../plan/resolve.ts';
import type { Settings } from '../plan/settings.ts';

export function correctSettings(settings: Settings, corrections: Layer): Settings {
  const corrected = applyLayer(settings, corrections);
  checkBudgets(corrected);
  return corrected;
}
