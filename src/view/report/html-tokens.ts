import type { Status, Tokens } from '../../status/schema.ts';
import { grouped } from '../../support/text.ts';
import { money, percent, spendingRemarks } from '../figures.ts';
import { byPlaceInRun } from '../wording.ts';
import { type Content, html, type Markup, section } from './markup.ts';

export function tokenSection({ roles, budget }: Status): Content {
  if (budget.counted_tokens === 0) return null;
  const priced = budget.cost !== undefined;
  const cells = ({ counted_tokens, input_tokens, cached_input_tokens, output_tokens, cost }: Tokens): Markup =>
    html`<td>${grouped(counted_tokens)}</td><td class="wide">${grouped(input_tokens - cached_input_tokens)}</td>
<td class="wide">${grouped(output_tokens)}</td><td>${grouped(cached_input_tokens)}</td>
${priced && html`<td>${cost !== undefined && money(cost)}</td>`}`;
  const rows = roles
    .toSorted((a, b) => byPlaceInRun(a.role_id, b.role_id))
    .map(
      (role) => html`<tr><td>${role.role_id} <small>${role.models.join(', ')}</small></td>
<td class="share wide"><svg aria-hidden="true"><rect width="${percent(role.counted_tokens, budget.counted_tokens)}" height="8" rx="4"/></svg></td>
${cells(role)}</tr>`,
    );
  return section(
    'Tokens by role',
    spendingRemarks(budget).join(' · '),
    html`<div class="card"><table><thead><tr><th>Role</th><th class="share wide">Share</th><th>Counted</th><th class="wide">New input</th>
<th class="wide">Output</th><th>Cached</th>${priced && html`<th>Cost</th>`}</tr></thead><tbody>${rows}</tbody>
<tfoot><tr><td>All</td><td class="wide"></td>${cells(budget)}</tr></tfoot></table></div>`,
  );
}
