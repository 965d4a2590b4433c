import { printable } from '../../support/text.ts';

/** HTML that we wrote. Anything else that goes into a page is escaped on its way in. */
export interface Markup {
  readonly source: string;
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

export function html(literals: TemplateStringsArray, ...values: Content[]): Markup {
  return { source: literals.map((literal, index) => literal + sourceOf(values[index])).join('') };
}

function sourceOf(content: Content): string {
  if (content === false || content === null || content === undefined) return '';
  if (typeof content !== 'object')
    return printable(String(content)).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return 'source' in content ? content.source : content.map(sourceOf).join('');
}

export function section(title: string, remark: Content, body: Content): Markup {
  return html`<section><h2>${title} <small>${remark}</small></h2>${body}</section>\n`;
}

/** Nothing if there are no rows. */
export function listSection(title: string, remark: Content, rows: Content[]): Content {
  return rows.length > 0 && section(title, remark, html`<ul class="card rows">${rows}</ul>`);
}

export function badge({ sign, tone }: { sign: string; tone: string }, words: string): Markup {
  return html`<span class="badge ${tone}"><span aria-hidden="true">${sign}</span> ${words}</span>`;
}

/** A program's output. */
export function output(text: string | null | undefined): Content {
  return text && html`<pre class="output">${text.trimEnd()}</pre>`;
}

/** Words, with what stands between backticks set as code. */
export function sentence(text: string | null): Content {
  return text?.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}
