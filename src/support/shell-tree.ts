import { forEachChild, type HereDoc, type SyntaxNode } from 'unbash';

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}

/** The text that a command reads from a here-document, with variables and substitutions left as written. */
export function hereDocumentText({ delimiter, body }: HereDoc): string {
  return delimiter?.quoted ? body.text : body.text.replace(/\\([$`\\])/g, '$1');
}
