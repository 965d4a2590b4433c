import { countedTokens } from '../gateway/events.ts';
import { type Spend, totalUsage, type UsageRow } from '../gateway/spend.ts';
import type { RunState } from '../journal/state.ts';
import { bareModelName } from '../plan/effort.ts';
import type { Settings } from '../plan/settings.ts';
import type { Status, Tokens } from './schema.ts';

/** Undefined unless every model that ran has a price. */
function costOf(rows: readonly UsageRow[], prices: Settings['prices']): number | undefined {
  if (!prices || rows.length === 0) return undefined;
  let millionths = 0;
  for (const { model = '', usage } of rows) {
    const price = prices[model] ?? prices[bareModelName(model)];
    if (!price) return undefined;
    millionths +=
      (usage.input - usage.cached) * price.input + usage.cached * price.cached_input + usage.output * price.output;
  }
  return millionths / 1e6;
}

function tokensOf(rows: readonly UsageRow[], { prices }: Settings): Tokens {
  const usage = totalUsage(rows);
  return {
    counted_tokens: countedTokens(usage),
    input_tokens: usage.input,
    cached_input_tokens: usage.cached,
    output_tokens: usage.output,
    cost: costOf(rows, prices),
  };
}

export const budgetOf = ({ spend, settings }: RunState): Status['budget'] => budgetOfAll([spend], settings);

/** What several runs under one cap have spent. */
export function budgetOfAll(spends: readonly Spend[], settings: Settings): Status['budget'] {
  const rows = spends.flatMap((spend) => spend.rows());
  const tokens = tokensOf(rows, settings);
  const unmetered = settings.backend === 'command' && spends.every(({ forwarded }) => forwarded === 0);
  return {
    max_tokens: settings.max_tokens,
    ...tokens,
    overshoot_tokens: Math.max(0, tokens.counted_tokens - settings.max_tokens),
    metering: unmetered ? 'none' : spends.some(({ estimated }) => estimated) ? 'estimated' : 'exact',
  };
}

export function rolesOf({ spend, settings }: RunState): Status['roles'] {
  return [...new Set(spend.rows().map(({ caller }) => caller.role))].map((role) => {
    const rows = spend.rows({ role });
    return {
      role_id: role,
      models: [...new Set(rows.flatMap(({ model }) => model ?? []))],
      ...tokensOf(rows, settings),
    };
  });
}
