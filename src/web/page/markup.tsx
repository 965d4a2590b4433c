// The server sends the report's own HTML, so that the page and the report cannot drift apart. It is turned into Preact's
// elements, so that an update changes only what differs, and what is open, scrolled or selected stays so.
import { type ComponentChild, h, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Html } from '../protocol.ts';
import { LongDiff } from './long-diff.tsx';
import { linkTo } from './navigation.ts';

const words = (list: string): Set<string> => new Set(list.split(' '));

// The server escapes all foreign text. If it ever failed to, none of these could load, send or run anything.
const TAGS = words(
  'article b br code dd details div dl dt footer g h1 h2 h3 h4 header li line p pre q rect section small span summary svg table tbody td text tfoot th thead title tr ul',
);
const ATTRIBUTES = words('aria-hidden class height rx text-anchor width x x1 x2 y y1 y2');

const policy = window.trustedTypes?.createPolicy('markup', { createHTML: (source) => source });

function childrenOf(parent: Node, subject: string): ComponentChild[] {
  return [...parent.childNodes].map((node) => (node instanceof Element ? elementOf(node, subject) : node.textContent));
}

function elementOf(element: Element, subject: string): ComponentChild {
  if (!TAGS.has(element.localName)) return null;
  const children = childrenOf(element, subject);
  const address = element.getAttribute('data-lines');
  if (address) return <LongDiff key={address} subject={subject} address={address} summary={children} />;
  const allowed = [...element.attributes].filter(({ name }) => ATTRIBUTES.has(name));
  const props: Record<string, unknown> = Object.fromEntries(allowed.map(({ name, value }) => [name, value]));
  if (element.hasAttribute('open')) props.open = true;
  const run = element.getAttribute('data-run');
  return h(element.localName, props, run ? <a href={linkTo({ id: run })}>{children}</a> : children);
}

/** `subject` is the id of the run that it is about. */
export function Markup({ source, subject }: { source: Html; subject: string }): VNode {
  return useMemo(() => {
    const parsed = new DOMParser().parseFromString(policy?.createHTML(source) ?? source, 'text/html');
    return <>{childrenOf(parsed.body, subject)}</>;
  }, [source, subject]);
}
