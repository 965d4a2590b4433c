import { commandTurn } from './command.ts';
import type { AgentContext, TurnRequest, TurnResult } from './contract.ts';

/** Runs one turn of one agent, confined and behind the gateway, and says how it ended. */
export async function runTurn(context: AgentContext, turn: TurnRequest): Promise<TurnResult> {
  if (turn.backend === 'command') return commandTurn(context, turn);
  const [{ VENDORS }, { vendorTurn }] = await Promise.all([import('./backends.ts'), import('./vendor-turn.ts')]);
  return vendorTurn(VENDORS[turn.backend], context, turn);
}
